#include "draino/model/gang.hpp"

#include <algorithm>
#include <array>

namespace draino::model {
namespace {

struct GangKind {
  std::string_view kind;
  /// Labels or annotations. A pod's spec stands in for them where there are none.
  std::array<std::string_view, 2> keys;
  /// Labels that say more to people than the mark's value.
  std::array<std::string_view, 2> nameLabels;
  std::string_view serviceLabel;
};

/// The first that a pod has counts. Those that say what restarts come before those that say what is scheduled together.
constexpr auto kGangKinds = std::to_array<GangKind>({
    {"LeaderWorkerSet",
     {"leaderworkerset.sigs.k8s.io/group-key"},
     {"leaderworkerset.sigs.k8s.io/name", "leaderworkerset.sigs.k8s.io/group-index"},
     "leaderworkerset.sigs.k8s.io/name"},
    {"JobSet", {"jobset.sigs.k8s.io/jobset-uid"}, {"jobset.sigs.k8s.io/jobset-name"}},
    {"KubeRay", {"ray.io/worker-group-replica-name"}},
    {"PodGroup"},
    {"Kueue", {"kueue.x-k8s.io/pod-group-name"}},
    {"Volcano", {"scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name"}},
    {"Coscheduling", {"scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io"}},
});

/// Volcano makes a group of one for each workload that names none, and puts all its pods in that.
bool isVolcanosDefault(const Pod& pod, const std::string& group) {
  constexpr std::string_view kMinMember = "scheduling.volcano.sh/group-min-member";
  const std::string owner = pod.shape->controllerUid.empty() ? pod.uid.text() : pod.shape->controllerUid;
  return group == "podgroup-" + owner && (!pod.annotations.has(kMinMember) || pod.annotations.has(kMinMember, "1"));
}

/// Null if the pod has none.
const std::string* valueOfMark(const Pod& pod, const GangKind& row) {
  if (row.keys.front().empty()) return &pod.shape->podGroup;
  for (const std::string_view key : row.keys) {
    if (key.empty()) break;
    if (const std::string* label = pod.labels->find(key)) return label;
    if (const std::string* annotation = pod.annotations.kept()->find(key)) return annotation;
  }
  return nullptr;
}

}  // namespace

std::optional<GangMark> gangMarkOf(const Pod& pod) {
  for (const GangKind& row : kGangKinds) {
    const std::string* value = valueOfMark(pod, row);
    if (value == nullptr || value->empty() || isVolcanosDefault(pod, *value)) continue;
    std::string name;
    for (const std::string_view key : row.nameLabels) {
      if (const std::string* part = pod.labels->find(key)) name += (name.empty() ? "" : "-") + *part;
    }
    const std::string kind(row.kind);
    const std::string* service = pod.labels->find(row.serviceLabel);
    return GangMark{kind + '.' + *value, kind + '/' + (name.empty() ? *value : name),
                    service == nullptr ? "" : kind + "s." + *service};
  }
  return std::nullopt;
}

bool isGangAnnotation(std::string_view key) {
  return !key.empty() &&
         std::ranges::any_of(kGangKinds, [&](const GangKind& row) { return std::ranges::count(row.keys, key) > 0; });
}

}  // namespace draino::model
