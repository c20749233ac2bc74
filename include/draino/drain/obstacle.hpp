// The table of what can keep a pod on a node.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace draino::drain {

/// What keeps a pod on a node that is to be emptied, and does not pass by itself at a known time.
struct Obstacle {
  enum class Kind : std::uint8_t {
    None,
    Budget,
    Rollout,
    EvictionFailed,
    Terminating,
    Surge,
    Protected,
    StatefulSet,
    EmptyDir,
    Unreplicated,
    CameBack,
    Pinned,
    NoRoom,
    Unreadable,
  };

  Kind kind = Kind::None;
  /// For Budget: the PodDisruptionBudget's name, if it is known.
  std::string budget;

  explicit operator bool() const { return kind != Kind::None; }
  bool operator==(const Obstacle&) const = default;
};

struct ObstacleInfo {
  Obstacle::Kind kind;
  /// As the status and the label `reason` of draino_blocking_pods show it. It is public.
  std::string_view word;
  std::string_view meaning;
  std::string_view advice;
  /// For a shell, with the fields {ns}, {pod} and {budget}.
  std::string_view command;
};

/// A test compares this with the table in docs/safety.md.
inline constexpr auto kObstacles = [] {
  using enum Obstacle::Kind;
  constexpr std::string_view kDescribe = "kubectl -n {ns} describe pod {pod}";
  constexpr std::string_view kDelete = "kubectl -n {ns} delete pod {pod}";
  constexpr std::string_view kDeclareSafe =
      "kubectl -n {ns} annotate pod {pod} cluster-autoscaler.kubernetes.io/safe-to-evict=true";
  return std::to_array<ObstacleInfo>({
      {Budget, "budget", "A PodDisruptionBudget refuses the eviction",
       "Add a ready replica, loosen the budget, or let the pod surge",
       "kubectl -n {ns} edit poddisruptionbudget {budget}"},
      {Rollout, "rollout", "The pod has no budget, and its workload has no ready pod to spare",
       "Mend the workload's pods that are not Ready, or give it a budget", "kubectl -n {ns} get pods -o wide"},
      {EvictionFailed, "eviction-failed", "The API server refuses the eviction",
       "Mend what it names, which is often an admission webhook", kDescribe},
      {Terminating, "terminating", "The pod is evicted, and does not go", "Look at its finalizers, and at the kubelet",
       kDescribe},
      {Surge, "surge", "The pod's replacement did not get ready",
       "Find out why the new pod is not ready. If two cannot run at once, set surge: false under workloads",
       "kubectl -n {ns} get pods -o wide"},
      {Protected, "protected", "A protection keeps the pod", "Delete it once it may go, or lift the protection",
       kDescribe},
      {StatefulSet, "statefulset", "A StatefulSet's pod may not be evicted",
       "Delete it once it may go. For next time, give it evict: true under workloads", kDelete},
      {EmptyDir, "emptydir", "The pod would lose its emptyDir", "If that data can go, say so", kDeclareSafe},
      {Unreplicated, "unreplicated", "Nothing would replace the pod", "If it can go for good, say so", kDeclareSafe},
      {CameBack, "came-back", "The pod returns to the cordoned node", "Remove its nodeName, or its toleration",
       kDescribe},
      {Pinned, "pinned", "The pod can run on no other node", "Move its volume, or widen its affinity", kDescribe},
      {NoRoom, "no-room", "The pod is not known to fit elsewhere", "Add a node, or lower its requests", kDescribe},
      {Unreadable, "unreadable", "The pod is too large or too odd to judge", "Delete it once it may go", kDelete},
  });
}();

/// Null for None.
constexpr const ObstacleInfo* infoOf(Obstacle::Kind kind) {
  const auto* found = std::ranges::find(kObstacles, kind, &ObstacleInfo::kind);
  return found == kObstacles.end() ? nullptr : found;
}

/// None for a word that a later release has added.
constexpr Obstacle::Kind obstacleNamed(std::string_view word) {
  const auto* found = std::ranges::find(kObstacles, word, &ObstacleInfo::word);
  return found == kObstacles.end() ? Obstacle::Kind::None : found->kind;
}

}  // namespace draino::drain
