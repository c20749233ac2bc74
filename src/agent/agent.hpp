// Watches one node, keeps its condition RebootRequired, and decides when to reboot.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/kube/informer.hpp"
#include "settings.hpp"

namespace draino::agent {

struct OwnNode : model::Node {
  /// The message of the condition RebootRequired.
  std::string message;
  /// The cordon is not the one under which the node was drained.
  bool cordonedAnew = false;
};

/// Before it reboots, the agent makes a write that holds only for the version of the node that asked for the reboot, so
/// it never acts on what a lagging watch shows. The condition's message and the state file stop any later process.
class Agent {
 public:
  Agent(kube::Client& client, Settings settings);

 private:
  void see(std::optional<OwnNode> node);
  void tick();
  void reconcile();
  bool writesCondition() const;
  void writeCondition(model::ConditionStatus status, const std::string& message, std::function<void()> written);

  kube::Client& client_;
  const Settings settings_;
  /// Tells this process's messages from any other's.
  const std::string signature_;
  std::optional<OwnNode> node_;
  /// The reboot that this process has begun, for as long as its action lasts.
  std::string begun_;
  std::string_view lastObjection_;
  bool writing_ = false;
  model::Instant nextWriteAt_;
  model::Duration pause_{};
  kube::Timer timer_;
  kube::Informer<OwnNode> informer_;
};

}  // namespace draino::agent
