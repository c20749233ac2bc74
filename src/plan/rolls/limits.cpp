#include "rolls/limits.hpp"

#include <algorithm>
#include <array>

namespace draino::plan {
namespace {

using drain::Why;
using policy::ClusterLimits;
using policy::Policy;

std::string doubleShare(std::string_view lead, model::Share& share) {
  share.amount = share.percent ? std::min<std::size_t>(2 * share.amount, 100) : 2 * share.amount;
  return std::string(lead) + model::formatShare(share);
}

template <auto Member>
std::string clearKey(Policy& policy, const char* setting) {
  policy.*Member = {};
  return setting;
}

// clang-format off
constexpr auto kPaceLimits = std::to_array<PaceLimit>({
    {Why::PolicyDrains, "maxConcurrentDrains",
     [](Policy& p, ClusterLimits&) { return doubleShare("maxConcurrentDrains: ", p.maxConcurrentDrains); }},
    {Why::DrainBuffer, "drainBuffer",
     [](Policy& p, ClusterLimits&) { return clearKey<&Policy::drainBuffer>(p, "drainBuffer: 0s"); }},
    {Why::PolicyCordons, "maxCordoned",
     [](Policy& p, ClusterLimits&) { return doubleShare("maxCordoned: ", p.maxCordoned); }},
    {Why::Window, "windows", [](Policy& p, ClusterLimits&) { return clearKey<&Policy::windows>(p, "no windows"); }},
    {Why::Soak, "soak", [](Policy& p, ClusterLimits&) { return clearKey<&Policy::soak>(p, "soak: 0s"); }},
    {Why::Wave, "waveLabel", [](Policy& p, ClusterLimits&) { return clearKey<&Policy::waveLabel>(p, "waveLabel: off"); }},
    {Why::Canary, "canary", [](Policy& p, ClusterLimits&) { return clearKey<&Policy::canary>(p, "canary: 0"); }},
    {Why::After, "after", [](Policy& p, ClusterLimits&) { return clearKey<&Policy::after>(p, "no after"); }},
    {Why::ClusterDrains, "--cluster-max-concurrent-drains",
     [](Policy&, ClusterLimits& limits) {
       return "--cluster-max-concurrent-drains=" + std::to_string(limits.maxConcurrentDrains *= 2);
     }},
    {Why::ClusterCordons, "--cluster-max-cordoned",
     [](Policy&, ClusterLimits& limits) { return doubleShare("--cluster-max-cordoned=", limits.maxCordoned); }},
    {Why::NamespaceCordons, "draino/max-cordoned"},
    {Why::OwnersWindow, "another policy's windows"},
    {Why::OwnersLimit, "another policy's limits"},
    {Why::NoRoomYet, "capacityCheck"},
    {Why::Halted, "maxFailed"},
});
// clang-format on

}  // namespace

std::span<const PaceLimit> paceLimits() {
  return kPaceLimits;
}

PaceLimit limitFor(Why why, const ClusterLimits& limits, std::size_t clusterNodes) {
  if (why == Why::LastSlot && limits.maxCordoned.of(clusterNodes) < limits.maxConcurrentDrains)
    why = Why::ClusterCordons;
  if (why == Why::LastSlot || why == Why::NamespaceDrains) why = Why::ClusterDrains;
  const auto* found = std::ranges::find(kPaceLimits, why, &PaceLimit::why);
  return found != kPaceLimits.end() ? *found : PaceLimit{why, toString(why)};
}

}  // namespace draino::plan
