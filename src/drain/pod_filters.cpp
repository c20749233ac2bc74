#include "pod_filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <tuple>

#include "draino/model/names.hpp"
#include "draino/model/text.hpp"

namespace draino::drain {
namespace {

constexpr std::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
constexpr std::string_view kSafeVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
constexpr std::string_view kLikeDaemonSet = "cluster-autoscaler.kubernetes.io/daemonset-pod";
constexpr std::string_view kDaemonSetEviction = "cluster-autoscaler.kubernetes.io/enable-ds-eviction";
constexpr std::string_view kDoNotDisrupt = "karpenter.sh/do-not-disrupt";
constexpr std::string_view kClusterApiDrain = "cluster.x-k8s.io/drain";
constexpr std::int32_t kClusterCriticalPriority = 2'000'000'000;
constexpr std::int32_t kNodeCriticalPriority = 2'000'001'000;
// More than a kubelet runs, and few enough that pods which were merely bound cannot make the record too large to write.
constexpr std::size_t kMostToleratingPods = 1000;
constexpr model::Duration kLeastGraceForStrangers = std::chrono::seconds(30);

/// The evict* keys and the grace period that apply to one pod.
struct Treatment {
  policy::EvictKinds kinds;
  model::Duration maxGracePeriod{};

  void restrictKinds(const policy::EvictKinds& other) {
    kinds = {kinds.daemonSet && other.daemonSet, kinds.statefulSet && other.statefulSet,
             kinds.emptyDir && other.emptyDir, kinds.unreplicated && other.unreplicated};
  }
};

Treatment treatmentOf(const World& world, const TrackedNode& tracked, const Rule& owner, const model::Pod& pod) {
  const auto ofPod = [&](const Rule* rule) { return rule->policy->ns == pod.ns(); };
  const auto own = std::ranges::find_if(tracked.rules, [&](const Rule* rule) { return ofPod(rule) && rule->acts(); });
  const policy::Policy& source = own == tracked.rules.end() ? *owner.policy : *(*own)->policy;
  Treatment treatment{source.evict, source.maxGracePeriod};
  if (!source.isPlatform() && source.ns != pod.ns()) {
    treatment.restrictKinds(world.settings.defaults.evict);
    treatment.maxGracePeriod = std::max(treatment.maxGracePeriod, kLeastGraceForStrangers);
  }
  for (const Rule* rule : tracked.rules) {
    if (!ofPod(rule)) continue;
    treatment.restrictKinds(rule->policy->evict);
    treatment.maxGracePeriod = std::max(treatment.maxGracePeriod, rule->policy->maxGracePeriod);
  }
  return treatment;
}

struct Hearing {
  const World& world;
  const TrackedNode& tracked;
  const Rule& owner;
  const PodPtr& pod;
  const Treatment& treatment;
  Purpose purpose;
  Alarm& alarm;
};

struct Objection {
  std::string reason;
  PodAction action = PodAction::Leave;
  bool quotesNeighbour = false;
  bool mayMove = false;
};

/// Says why the pod is not to be evicted, if it has a reason.
using Filter = std::optional<Objection> (*)(const Hearing&);

std::optional<Objection> objectIf(bool applies, const char* reason, PodAction action = PodAction::Leave) {
  return applies ? std::optional(Objection{reason, action}) : std::nullopt;
}

bool inDaemonSet(const model::Pod& pod) {
  return pod.shape->controllerKind == "DaemonSet" || pod.annotations->has(kLikeDaemonSet, "true");
}

/// Cluster API ignores the case of the value, and its first dash.
bool clusterApiSays(const model::Pod& pod, std::string_view behaviour) {
  const std::string* label = pod.labels->find(kClusterApiDrain);
  if (label == nullptr) return false;
  std::string value = model::lowerCase(*label);
  if (const std::size_t dash = value.find('-'); dash != std::string::npos) value.erase(dash, 1);
  return value == behaviour;
}

bool toleratesCordon(const model::Pod& pod) {
  static const model::Taint cordon{std::string(model::names::kUnschedulableTaint), "", "NoSchedule"};
  return inDaemonSet(pod) ||
         std::ranges::any_of(pod.shape->tolerations, [](const auto& each) { return each.tolerates(cordon); });
}

bool declaredSafe(const model::Pod& pod) {
  return pod.annotations->has(kSafeToEvict, "true");
}

std::optional<Objection> finishedPod(const Hearing& hearing) {
  return objectIf(hearing.pod->finished(), "finished");
}

std::optional<Objection> mirrorPod(const Hearing& hearing) {
  return objectIf(hearing.pod->shape->mirror, "a mirror pod");
}

std::optional<Objection> unreadablePod(const Hearing& hearing) {
  const std::string& cause = hearing.pod->shape->unreadable;
  if (cause.empty()) return std::nullopt;
  return Objection{"cannot be read in full, so it may be protected: " + model::printable(cause)};
}

std::optional<Objection> protectedByPolicy(const Hearing& hearing) {
  const model::Pod& pod = *hearing.pod;
  std::optional<std::string> rule = hearing.world.settings.defaults.protects(pod);
  for (const auto& ofNamespace : hearing.world.rulebook.of(pod.ns())) {
    if (!rule) rule = ofNamespace->policy->protects(pod);
  }
  bool quotesNeighbour = false;
  for (const Rule* selecting : hearing.tracked.rules) {
    if (rule) break;
    const policy::Policy& policy = *selecting->policy;
    rule = policy.protects(pod);
    const auto onPod = [&](const policy::AnnotationRule& each) { return each.matches(*pod.annotations); };
    quotesNeighbour = rule && !policy.isPlatform() && std::ranges::none_of(policy.protectedPodAnnotations, onPod);
  }
  if (!rule) return std::nullopt;
  return Objection{.reason = "protected by " + model::printable(*rule), .quotesNeighbour = quotesNeighbour};
}

std::optional<Objection> protectedByConvention(const Hearing& hearing) {
  if (hearing.pod->annotations->has(kSafeToEvict, "false")) {
    return Objection{fmt::format("protected by annotation {}=false", kSafeToEvict)};
  }
  if (clusterApiSays(*hearing.pod, "skip")) {
    return Objection{fmt::format("protected by label {}=skip", kClusterApiDrain)};
  }
  return std::nullopt;
}

std::optional<Objection> doNotDisrupt(const Hearing& hearing) {
  const std::string* value = hearing.pod->annotations->find(kDoNotDisrupt);
  if (value == nullptr || *value == "false") return std::nullopt;
  std::string reason = fmt::format("protected by annotation {}={}", kDoNotDisrupt, model::printable(*value, 40));
  const auto duration = model::parseDuration(*value);
  // A value that cannot be read protects as `true` does.
  if (!duration || !hearing.pod->startedAt) return Objection{std::move(reason)};
  const model::Moment& now = hearing.world.now;
  const model::WallTime until = *hearing.pod->startedAt + *duration;
  if (hearing.alarm.passed(now.steady + (until - now.wall), now.steady)) return std::nullopt;
  return Objection{reason + " until " + model::formatTimestamp(until), PodAction::Wait};
}

std::optional<Objection> runsToCompletion(const Hearing& hearing) {
  if (hearing.pod->annotations->has(kSafeToEvict, "on-completion")) {
    return Objection{fmt::format("waited for: annotation {}=on-completion", kSafeToEvict), PodAction::Wait};
  }
  if (clusterApiSays(*hearing.pod, "waitcompleted")) {
    return Objection{fmt::format("waited for: label {}=wait-completed", kClusterApiDrain), PodAction::Wait};
  }
  return std::nullopt;
}

std::optional<Objection> daemonSetPod(const Hearing& hearing) {
  if (!inDaemonSet(*hearing.pod)) return std::nullopt;
  const model::Labels& annotations = *hearing.pod->annotations;
  if (annotations.has(kDaemonSetEviction, "false")) {
    return Objection{fmt::format("a DaemonSet's pod with the annotation {}=false", kDaemonSetEviction)};
  }
  return objectIf(!hearing.treatment.kinds.daemonSet && !annotations.has(kDaemonSetEviction, "true"),
                  "a DaemonSet's pod, and evictDaemonSetPods is off");
}

std::optional<Objection> statefulSetPod(const Hearing& hearing) {
  return objectIf(hearing.pod->shape->controllerKind == "StatefulSet" && !hearing.treatment.kinds.statefulSet,
                  "a StatefulSet's pod, and evictStatefulSetPods is off");
}

std::optional<Objection> emptyDirPod(const Hearing& hearing) {
  const model::Pod& pod = *hearing.pod;
  if (hearing.treatment.kinds.emptyDir || declaredSafe(pod)) return std::nullopt;
  const std::string* listed = pod.annotations->find(kSafeVolumes);
  std::set<std::string_view> safe;
  if (listed != nullptr) {
    for (const std::string_view volume : model::split(*listed, ',')) safe.insert(model::trim(volume));
    // To cluster-autoscaler these are no local storage, so nobody lists them.
    safe.insert(pod.shape->memoryDirs.begin(), pod.shape->memoryDirs.end());
  }
  const auto unsafe = [&](const std::string& volume) { return !safe.contains(volume); };
  return objectIf(std::ranges::any_of(pod.shape->emptyDirs, unsafe), "uses emptyDir, and evictEmptyDirPods is off");
}

std::optional<Objection> unreplicatedPod(const Hearing& hearing) {
  const model::Pod& pod = *hearing.pod;
  return objectIf(pod.shape->controllerKind.empty() && !hearing.treatment.kinds.unreplicated && !declaredSafe(pod),
                  "has no controller, and evictUnreplicatedPods is off");
}

std::optional<Objection> cameBack(const Hearing& hearing) {
  const model::Record* record = hearing.world.ownRecord(*hearing.tracked.node);
  if (record == nullptr || !record->drainStartedAt) return std::nullopt;
  const model::Pod& pod = *hearing.pod;
  if (toleratesCordon(pod) && !std::ranges::binary_search(record->toleratingPods, pod.uid)) {
    return Objection{"tolerates the cordon, and came after the drain began"};
  }
  return objectIf(hearing.tracked.open && hearing.tracked.open->terminations.cameBack(pod.uid),
                  "replaced an evicted pod on this same node");
}

std::optional<Objection> pinnedPod(const Hearing& hearing) {
  // With no cordon, the replacement may come back to the same node.
  if (hearing.purpose == Purpose::Recycling) return std::nullopt;
  if (hearing.owner.policy->capacityCheck != policy::CapacityCheck::Require) return std::nullopt;
  const std::optional<std::string> cause = hearing.world.room.pinnedBy(hearing.pod);
  if (!cause) return std::nullopt;
  const bool inDoubt = hearing.world.room.mayBePinned(hearing.pod);
  return Objection{.reason = *cause + ", and capacityCheck is require",
                   .action = inDoubt ? PodAction::Wait : PodAction::Leave,
                   .mayMove = inDoubt};
}

constexpr std::array<Filter, 13> kFilters{
    finishedPod,     mirrorPod,        unreadablePod, protectedByPolicy, protectedByConvention,
    doNotDisrupt,    runsToCompletion, daemonSetPod,  statefulSetPod,    emptyDirPod,
    unreplicatedPod, cameBack,         pinnedPod};

Tier tierOf(const World& world, const model::Pod& pod) {
  const bool self = pod.name == world.ownPod.name && pod.ns() == world.ownPod.ns;
  if (self || (!world.ownController.empty() && pod.shape->controllerUid == world.ownController)) return Tier::Own;
  if (inDaemonSet(pod)) return Tier::DaemonSet;
  if (pod.shape->priority >= kNodeCriticalPriority) return Tier::NodeCritical;
  return pod.shape->priority >= kClusterCriticalPriority ? Tier::ClusterCritical : Tier::Ordinary;
}

}  // namespace

PodVerdict judgePod(const World& world, const TrackedNode& tracked, const Rule& owner, const PodPtr& pod,
                    Purpose purpose, Alarm& alarm) {
  const Treatment treatment = treatmentOf(world, tracked, owner, *pod);
  const auto grace =
      std::chrono::ceil<std::chrono::seconds>(std::min(pod->shape->gracePeriod, treatment.maxGracePeriod));
  PodVerdict verdict{.pod = pod,
                     .occupies = !pod->finished() && !pod->shape->mirror && !inDaemonSet(*pod),
                     .tier = tierOf(world, *pod),
                     .gracePeriod = std::max(grace, std::chrono::seconds(1))};
  for (const Filter filter : kFilters) {
    if (std::optional<Objection> objection = filter({world, tracked, owner, pod, treatment, purpose, alarm})) {
      verdict.action = objection->action;
      verdict.reason = std::move(objection->reason);
      verdict.quotesNeighbour = objection->quotesNeighbour;
      verdict.mayMove = objection->mayMove;
      verdict.awaited = verdict.occupies && verdict.action == PodAction::Wait;
      break;
    }
  }
  return verdict;
}

std::vector<PodVerdict> judgePods(const World& world, const TrackedNode& tracked, const Rule& owner,
                                  const std::vector<PodPtr>& pods, Alarm& alarm) {
  std::vector<PodVerdict> verdicts;
  verdicts.reserve(pods.size());
  for (const PodPtr& pod : pods) verdicts.push_back(judgePod(world, tracked, owner, pod, Purpose::Drain, alarm));

  const bool othersStay = std::ranges::any_of(
      verdicts, [](const PodVerdict& verdict) { return verdict.occupies && verdict.action != PodAction::Evict; });
  for (PodVerdict& verdict : verdicts) {
    if (othersStay && servesTheNode(verdict.tier) && verdict.action == PodAction::Evict) {
      verdict.action = PodAction::Wait;
      verdict.reason = fmt::format("{}, which the pods that stay may need",
                                   verdict.tier == Tier::DaemonSet ? "a DaemonSet's pod" : "a node-critical pod");
    }
  }
  std::ranges::sort(verdicts, {}, [](const PodVerdict& verdict) {
    return std::tie(verdict.action, verdict.tier, verdict.pod->ns(), verdict.pod->name, verdict.pod->uid);
  });
  return verdicts;
}

std::vector<std::string> toleratingPods(const World& world, const TrackedNode& tracked) {
  std::vector<std::string> uids;
  for (const PodPtr& pod : world.pods.on(tracked.name())) {
    if (toleratesCordon(*pod) && !pod->finished() && !pod->shape->mirror) uids.push_back(pod->uid);
  }
  std::ranges::sort(uids);
  uids.resize(std::min(uids.size(), kMostToleratingPods));
  return uids;
}

}  // namespace draino::drain
