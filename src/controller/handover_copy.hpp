// A second Lease, for what must outlast the loss of the first.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "context.hpp"

namespace draino::controller {

/// People delete a Lease to force an election. So the rolls and the turns of `draino/handover` are also kept on the
/// Lease `NAME-rolls`, which nobody holds. It is read only when the first has none that can be read.
class HandoverCopy {
 public:
  explicit HandoverCopy(const Context& context) : context_(context), retry_(context.loop) {}

  /// Tries until the server has answered. With no copy, or no right to read it, the handover is empty.
  void read(std::function<void(model::Handover)> done);
  /// Tries until it is stored, or another takes its place. Nothing waits for that.
  void store(const model::Handover& handover);
  /// At the end of a term.
  void stop();

 private:
  void send(bool exists);
  std::string name() const { return context_.settings.installation + "-rolls"; }

  const Context& context_;
  std::optional<model::Handover> wanted_;
  std::optional<model::Handover> stored_;
  bool sending_ = false;
  kube::Timer retry_;
  kube::Lifetime term_;
};

}  // namespace draino::controller
