// A policy: which nodes to drain, when and how.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/labels.hpp"
#include "draino/model/names.hpp"
#include "draino/model/node.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/share.hpp"
#include "draino/model/time.hpp"
#include "draino/policy/expression.hpp"
#include "draino/policy/outdated.hpp"
#include "draino/policy/pattern.hpp"
#include "draino/policy/window.hpp"

namespace draino::policy {

struct ConditionTrigger {
  std::string type;
  model::ConditionStatus status = model::ConditionStatus::True;
  model::Duration duration{};

  /// `Type=Status`, with `,Duration` unless that is zero.
  std::string text() const;
};

struct TaintTrigger {
  std::string key;
  std::optional<std::string> value;
  std::optional<std::string> effect;

  bool matches(const model::Taint& taint) const;
  std::string text() const;
};

/// `key` or `key=value`.
struct AnnotationRule {
  std::string key;
  std::optional<std::string> value;

  bool matches(const model::PodAnnotations& annotations) const;
  std::string text() const;
};

/// Matches the pods that meet all the parts that are given.
struct PodRule {
  std::vector<std::string> includeNamespaces;
  std::vector<std::string> excludeNamespaces;
  model::Selector selector;
  std::optional<Pattern> nameRegex;

  bool coversNamespace(std::string_view ns) const;
  bool matches(const model::Pod& pod) const;
  std::string text() const;
};

struct RecycleRule {
  PodRule pods;
  model::Duration maxAge{};
};

enum class CapacityCheck : std::uint8_t { Require, Prefer, Off };

using model::EvictKinds;

/// A node that is cordoned for a fault `after` times `within` this long stays out of service.
struct Quarantine {
  std::size_t after = 3;
  model::Duration within = std::chrono::days(7);
};

struct UncordonAfter {
  /// If empty, the longest duration among the triggers that fired.
  std::optional<model::Duration> wait;
  bool never = false;
};

/// What a tenant has set in its own text. That also binds others' planned work on the policy's nodes.
struct OwnLimits {
  bool windows = false;
  bool maxConcurrentDrains = false;
  bool maxCordoned = false;
  bool any() const { return windows || maxConcurrentDrains || maxCordoned; }
};

/// One policy with every default filled in. Immutable once parsed.
struct Policy {
  /// Empty for the platform policy.
  std::string ns;
  std::string name = "default";

  /// nodeSelector and nodeLabels together. Ask selects(), which applies every selector key.
  model::Selector nodeSelector;
  std::optional<Expression> nodeLabelExpr;

  std::vector<ConditionTrigger> conditions;
  std::vector<TaintTrigger> taints;
  std::optional<model::Duration> heartbeatTimeout;
  /// `conditions` and `taints` ask for planned work, and are no faults.
  bool planned = false;
  std::string roll;
  std::optional<model::Duration> maxNodeAge;
  std::vector<VersionTest> outdated;
  bool notices = false;
  /// The names of policies of the same namespace. They form no cycle.
  std::vector<std::string> after;
  std::optional<model::WallTime> finishBy;

  std::vector<AnnotationRule> protectedPodAnnotations;
  std::vector<PodRule> protectedPods;
  model::Duration maxGracePeriod = std::chrono::minutes(8);
  EvictKinds evict;
  /// Those of the flags come first.
  std::vector<std::string> scratchVolumes;
  /// If empty, never.
  std::optional<model::Duration> forceDeleteAfter;

  bool skipDrain = false;
  bool dryRun = false;
  model::Duration drainBuffer = std::chrono::minutes(10);
  model::Share maxConcurrentDrains{1};
  model::Share maxCordoned{50, true};
  /// If empty, always.
  std::vector<Window> windows;
  /// Each as Alertmanager spells it. Those of the flags hold whatever a tenant puts here.
  std::vector<std::string> holdOnAlerts;
  UncordonAfter uncordonAfter;
  CapacityCheck capacityCheck = CapacityCheck::Prefer;
  std::vector<RecycleRule> recyclePods;
  /// The names of actions, in the order in which they are tried.
  std::vector<std::string> afterDrain;
  /// The tenant has not set `afterDrain`, and has it from the flags.
  bool inheritsAfterDrain = false;
  std::optional<Quarantine> quarantine;
  bool excludeFromLoadBalancers = false;
  model::Duration loadBalancerDelay{};
  model::Duration waitForJobs{};
  model::Duration settleTimeout = std::chrono::minutes(15);
  model::Share maxFailed;
  std::size_t canary = 1;
  /// Empty if all nodes are one wave.
  std::string waveLabel{model::names::kZone};
  model::Duration soak{};
  OwnLimits ownLimits;
  /// The first key that the tenant has set which is about pods and works only within a grant. For a warning.
  std::string_view podKeyNeedingGrant;

  bool isPlatform() const { return ns.empty(); }
  /// `NAMESPACE/NAME`; for the platform policy `platform`, which no tenant's id can equal.
  std::string id() const { return isPlatform() ? "platform" : ns + "/" + name; }
  bool hasNodeTrigger() const {
    return !conditions.empty() || !taints.empty() || heartbeatTimeout || !roll.empty() || maxNodeAge ||
           !outdated.empty() || notices;
  }
  /// Planned work that comes up again and again, unlike a roll.
  bool hasRecurringWork() const { return planned || maxNodeAge || !outdated.empty(); }
  bool hasPlannedTrigger() const { return !roll.empty() || hasRecurringWork() || notices; }
  bool hasTrigger() const { return hasNodeTrigger() || !recyclePods.empty(); }
  bool selects(const model::Labels& nodeLabels) const;
  /// Empty for a node that lacks the waveLabel.
  std::string waveOf(const model::Labels& nodeLabels) const;
  /// maxConcurrentDrains as a count. The last node of a pool may be gone while its turn goes on.
  std::size_t mostDrains(std::size_t selectedNodes) const {
    return std::max<std::size_t>(maxConcurrentDrains.of(selectedNodes), 1);
  }
  /// `nodeSelector: "*"` alone, which asks for every granted node and for no other.
  bool selectsWholeGrant() const { return nodeSelector.requirements.empty() && !nodeLabelExpr; }
  /// The rule that protects the pod, such as `annotation example.com/keep=true`, if any does.
  std::optional<std::string> protects(const model::Pod& pod) const;
  /// Whether scratchVolumes, less its first `skipped` items, names the volume.
  bool isScratch(std::string_view volume, std::size_t skipped = 0) const;
  /// The least maxAge among the recyclePods rules that match the pod, if any does.
  std::optional<model::Duration> recycleAge(const model::Pod& pod) const;
};

}  // namespace draino::policy
