#include "landings.hpp"

#include <algorithm>

#include "place.hpp"
#include "rules.hpp"

namespace draino::capacity {
namespace {

// A few milliseconds. Past that, the pod may land anywhere.
constexpr std::size_t kMostStepsForLandings = 1'000'000;

/// Affinity and spread are left out, as they may well be met once other pods have moved.
bool mayLandOn(const Applicant& replacement, HostId host) {
  using enum Rule;
  Offer offer{.host = host};
  replacement.trial.effort().spend(2 + replacement.topology.steps());
  return std::ranges::all_of(std::array{Resources, NodeSelector, NodeAffinity, Taints, BoundVolumes, SharedDevices,
                                        HostPorts, PodAntiAffinity, OthersAntiAffinity, Devices},
                             [&](Rule rule) { return passes(rule, replacement, offer); });
}

/// Those that are about to go or may end, and those that it can preempt.
void liftPodsThatYield(Trial& trial, const model::Pod& pod, const PodTest& mayEnd) {
  for (const Trial::Candidate& candidate : trial.candidates()) {
    for (const PodPtr& other : trial.inventory().hosts[candidate.host].pods()) {
      const bool yields =
          other->deleteBy || (needsRoom(*other) && (other->shape->priority < pod.shape->priority || mayEnd(*other)));
      trial.effort().spend(yields ? trial.podsOn(candidate.host).size() : 1);
      if (yields) trial.lift(*other);
    }
  }
}

}  // namespace

std::vector<std::string> findLandings(const Inventory& inventory, const model::Pod& pod, const Request& request,
                                      const PodTest& mayEnd, std::size_t& steps) {
  Trial trial(inventory, request, 0);
  trial.effort().allow(kMostStepsForLandings + 100 * inventory.index.pods);
  std::vector<std::string> nodes;
  try {
    for (const PodPtr& leaving : request.pods) trial.lift(*leaving);
    liftPodsThatYield(trial, pod, mayEnd);
    StorageStock storage(trial);
    DeviceStock devices(trial.catalog());
    const Applicant replacement(trial, storage, devices, pod);
    for (const Trial::Candidate& candidate : trial.candidates()) {
      if (mayLandOn(replacement, candidate.host)) nodes.push_back(trial.node(candidate.host).name);
    }
  } catch (const TooMuchWork&) {
    nodes.clear();
    for (const Trial::Candidate& candidate : trial.candidates()) nodes.push_back(trial.node(candidate.host).name);
  }
  steps += trial.effort().spent() + 10 * inventory.hosts.size();
  return nodes;
}

}  // namespace draino::capacity
