#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "context.hpp"
#include "draino/kube/annotations.hpp"

namespace draino::controller {

/// Another installation, whose name stands in some ConfigMap's status. It counts as live until its Lease is found
/// missing, or has stayed unchanged for its duration by the local clock; from then on, it is no longer asked about.
class Rival {
 public:
  Rival(const Context& context, kube::Installation installation, std::function<void()> died);

  const kube::Installation& installation() const { return installation_; }
  bool live() const { return live_; }

 private:
  void poll();

  const Context& context_;
  kube::Installation installation_;
  std::function<void()> died_;
  bool live_ = true;
  std::string lastVersion_;
  model::Instant lastChange_;
  kube::Timer timer_;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
