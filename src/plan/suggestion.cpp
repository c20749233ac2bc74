#include "suggestion.hpp"

#include <fmt/format.h>

#include <array>

#include "draino/model/text.hpp"

namespace draino::plan {
namespace {

using Key = drain::Setting::Key;

struct KeyWords {
  std::string_view setting;
  std::string_view flag;
  /// With a field for the workloads.
  std::string_view loses;
};

/// In the order of Key.
constexpr auto kKeyWords = std::to_array<KeyWords>({
    {"evictStatefulSetPods: true", "--evict-statefulset-pods", "no data: the pods of {} restart with their volumes"},
    {"evictEmptyDirPods: true", "--evict-emptydir-pods", "what the emptyDir volumes of {} hold"},
    {"evictUnreplicatedPods: true", "--evict-unreplicated-pods", "{} for good, as nothing replaces such a pod"},
    {"scratchVolumes", "--scratch-volume", "only what sidecars keep in these volumes of {}"},
    {"capacityCheck: prefer", "--capacity-check=prefer", "a pod of {} for as long as its node is out"},
    {"capacityCheck: off", "--capacity-check=off", "{} for as long as its node is out; one more node avoids this"},
    {"allowPodPatch: true", "--allow-pod-patch",
     "no pod: the service may then patch pods, so that the replacements of {} start first"},
});

}  // namespace

std::string someOf(const std::set<std::string>& workloads) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> named;
  for (const std::string& workload : workloads) {
    if (named.size() == kMostNamed)
      return fmt::format("{} and {} more", fmt::join(named, ", "), workloads.size() - kMostNamed);
    std::string& name = named.emplace_back(model::printable(workload));
    name[name.find('/')] = ' ';
  }
  return fmt::format("{}", fmt::join(named, ", "));
}

std::size_t Suggestion::add(const std::string& workload, const drain::AuditedPod& pod) {
  std::size_t added = 0;
  for (const drain::Setting& setting : pod.settings) added += workloads_[setting].insert(workload).second ? 1 : 0;
  for (const drain::Impediment& each : pod.impediments)
    scratchVolumes_.insert(each.volumes.begin(), each.volumes.end());
  return added;
}

bool Suggestion::isNeedless(const drain::Setting& setting) const {
  const auto has = [&](Key key) { return workloads_.contains({key, setting.policy}) || workloads_.contains({key}); };
  // A policy takes from the flags what it does not set.
  const bool isInherited =
      setting.key <= Key::EvictUnreplicatedPods && !setting.policy.empty() && workloads_.contains({setting.key});
  return isInherited || (setting.key == Key::ScratchVolumes && has(Key::EvictEmptyDirPods)) ||
         (setting.key == Key::CapacityCheckPrefer && workloads_.contains({Key::CapacityCheckOff, setting.policy}));
}

std::vector<Suggested> Suggestion::keys() const {
  std::vector<Suggested> suggested;
  for (const auto& [setting, own] : workloads_) {
    if (setting.key >= Key::Evict || isNeedless(setting)) continue;
    std::set<std::string> workloads = own;
    for (const auto& [other, more] : workloads_) {
      const bool isCovered =
          other.key == setting.key || (other.key == Key::ScratchVolumes && setting.key == Key::EvictEmptyDirPods);
      if (setting.policy.empty() && isCovered && isNeedless(other)) workloads.insert(more.begin(), more.end());
    }
    const KeyWords& words = kKeyWords.at(static_cast<std::size_t>(setting.key));
    const char* ofChart = setting.key == Key::AllowPodPatch ? "values" : "defaults";
    Suggested& each = suggested.emplace_back(
        Suggested{setting.policy.empty() ? fmt::format("the chart's {}, or the flag {}", ofChart, words.flag)
                                         : "the policy " + setting.policy,
                  std::string(words.setting), fmt::format(fmt::runtime(words.loses), someOf(workloads))});
    if (setting.key == Key::ScratchVolumes) each.setting += fmt::format(": [{}]", fmt::join(scratchVolumes_, ", "));
  }
  return suggested;
}

std::optional<Suggested> Suggestion::entryFor(const std::string& workload, bool allowPodPatch,
                                              const std::function<std::string()>& match) const {
  const auto needs = [&](Key key) { return workloads_.contains({key}) && workloads_.at({key}).contains(workload); };
  const std::string name = someOf({workload});
  if (needs(Key::NoSurge) && (allowPodPatch || workloads_.contains({Key::AllowPodPatch}))) {
    return Suggested{
        "the ConfigMap of " + workload.substr(0, workload.find('/')),
        fmt::format("workloads: [{{{}{}, surge: false}}]", match(), needs(Key::Evict) ? ", evict: true" : ""),
        "a pod of " + name + " for as long as its node is out; an autoscaler or one more node avoids this"};
  }
  if (!needs(Key::Evict) && !needs(Key::Surge)) return std::nullopt;
  return Suggested{"the ConfigMap of " + workload.substr(0, workload.find('/')),
                   fmt::format("workloads: [{{{}{}{}}}]", match(), needs(Key::Evict) ? ", evict: true" : "",
                               needs(Key::Surge) ? ", surge: true" : ""),
                   !needs(Key::Evict)                            ? "no pod: " + name + " has one more for a time"
                   : workload.find("/Pod/") != std::string::npos ? name + " for good, as nothing replaces such a pod"
                                                                 : "what any emptyDir volumes of " + name + " hold"};
}

}  // namespace draino::plan
