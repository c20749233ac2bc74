#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "alarm.hpp"
#include "draino/drain/reason.hpp"

namespace draino::drain {

/// Something that can change, and that decisions can depend on.
struct Topic {
  enum class Kind : std::uint8_t {
    /// By node: the node, its policies, or what came of a write to it.
    Node,
    /// By node: its pods, or the policies that say how they go.
    Pods,
    /// By node: its Lease was renewed.
    Heartbeat,
    /// By namespace: its annotations, its policies or its workloads.
    Namespace,
    /// By namespace: what only its status shows, such as how many nodes its policies select.
    Selection,
    /// By namespace: its PodDisruptionBudgets.
    Pdbs,
    /// By namespace: which pods its budgets cover. By `NAMESPACE/NAME`: whether one can ever allow a disruption.
    PdbTerms,
    /// By the key of its start: a roll has begun, or an outdated node has gone.
    Roll,
    /// By AlertQuery::policy: Alertmanager's answer. It is asked only while someone waits on this.
    Alerts,
    /// By node: its remediations. With no name, whether they can be read.
    Remediations,
    /// By `NAMESPACE/NAME`: a Deployment, or one of its pods.
    Deployment,
    /// By namespace: its Services. With no name, all of them, or whether they and the Deployments are current.
    Services,
    /// By zone.
    Breaker,
    /// By policy: a pod or a node that its recyclePods may be about.
    Recyclable,
    /// What ties pods to their nodes, and any volume.
    Pins,
    /// Drain starts were stored for the next leader.
    Handover,
    /// A node came, went or was relabelled.
    NodeCounts,
    /// A limit's count has fallen.
    Limits,
    /// There may be more room for pods.
    Room,
    /// Pods have other neighbours, which can satisfy only affinity and spread.
    Neighbours,
  };

  Kind kind = Kind::Node;
  std::string name;

  auto operator<=>(const Topic&) const = default;
};

/// What has changed since the Reconciler last looked. Whatever holds state notes its changes here, and wakes nobody.
class ChangeLog {
 public:
  /// A change that matters only from some time on gives that time.
  void note(Topic::Kind kind, std::string name = {}, model::Instant from = {}) {
    model::Instant& earliest = changes_.try_emplace({kind, std::move(name)}, from).first->second;
    earliest = std::min(earliest, from);
  }
  bool empty() const { return changes_.empty(); }
  std::map<Topic, model::Instant> take() { return std::exchange(changes_, {}); }

 private:
  std::map<Topic, model::Instant> changes_;
};

/// What a policy may want to do next. Each gate says which of these it guards.
enum class Step : std::uint8_t {
  /// Take a node that someone else has cordoned.
  TakeCordoned,
  Cordon,
  /// Take a node over from another policy.
  Transfer,
  /// The same, where the cordon comes to count for another namespace.
  TransferCordon,
  /// Begin a drain. A gate that guards this should as a rule guard ResumeDrain too.
  StartDrain,
  /// Go on with one that was blocked, or whose node has come to hold pods again.
  ResumeDrain,
  /// Go on with one that only waited for its pods' owners. It was never stopped, so it needs no open window.
  RetakeSlot,
  /// Send any one eviction. A hold stops a drain that is under way.
  Evict,
  /// Evict a pod for recyclePods.
  Recycle,
  /// Cordon a node for planned work, and begin its drain, in one patch.
  StartPlanned,
  /// The same, where someone else has cordoned it.
  TakeForPlanned,
  /// Take a drain slot for planned work on a node that is taken. It is asked besides the step itself.
  PlannedSlot,
  /// Start an action, or send what it needs.
  Act,
};

/// A limit keeps the policy from the step.
struct SlotWait {
  Step step = Step::Cordon;
  std::string policy;
  Reason reason;
};

/// All that could change an answer about a node, besides a change of the node itself. A NodeView fills it in as it is
/// read, so nobody lists wake-ups by hand.
struct Wakeups {
  std::set<Topic> topics;
  Alarm alarm;
  std::vector<SlotWait> slots;

  void add(Wakeups other) {
    topics.merge(other.topics);
    alarm.by(other.alarm.due);
    slots.insert(slots.end(), other.slots.begin(), other.slots.end());
  }
};

}  // namespace draino::drain
