#include "surge.hpp"

#include <algorithm>

#include "draino/model/names.hpp"
#include "rules.hpp"

namespace draino::capacity {
namespace {

// A few milliseconds. Past that, the surge is tried.
constexpr std::size_t kMostStepsForSurge = 400'000;

/// A detached pod has lost that label, and so does not count.
bool selectsByHash(const model::Spread& spread) {
  constexpr std::string_view kHash = model::names::kPodTemplateHash;
  return std::ranges::count(spread.matchLabelKeys, kHash) > 0 ||
         (spread.pods && std::ranges::count(spread.pods->requirements, kHash, &model::Requirement::key) > 0);
}

/// Room is left out, since an autoscaler may add that.
std::optional<Rule> firstRuleAgainst(Trial& withPod, Trial& withoutPod, const model::Pod& pod) {
  StorageStock storage(withPod);
  DeviceStock devices(withPod.catalog());
  const Applicant replacement(withPod, storage, devices, pod);
  Findings unused;
  const Topology afterwards(withoutPod, pod, unused);
  const bool countsForSpread = !std::ranges::all_of(pod.shape->constraints.spread, selectsByHash);
  bool anyTakesIt = false;
  std::optional<Rule> refusal;
  for (const Trial::Candidate& candidate : withPod.candidates()) {
    Offer offer{.host = candidate.host};
    withPod.effort().spend(2 + replacement.topology.steps());
    const auto refuses = [&](Rule rule) { return !passes(rule, replacement, offer); };
    if (refuses(Rule::NodeSelector) || refuses(Rule::NodeAffinity) || refuses(Rule::Taints)) continue;
    if (refuses(Rule::HostPorts)) {
      refusal = refusal.value_or(Rule::HostPorts);
    } else if (refuses(Rule::PodAntiAffinity) || refuses(Rule::OthersAntiAffinity)) {
      refusal = refusal.value_or(Rule::PodAntiAffinity);
    } else if (countsForSpread ? refuses(Rule::Spread) : !afterwards.meetsSpread(offer.host)) {
      refusal = Rule::Spread;
    } else if (!afterwards.meetsSpread(offer.host)) {
      // The scheduler may pick this node, and nothing would mend the skew once the old pod has gone.
      return Rule::Spread;
    } else {
      anyTakesIt = true;
    }
  }
  return anyTakesIt ? std::nullopt : refusal;
}

}  // namespace

std::optional<Rule> findRuleAgainstSurge(const Inventory& inventory, const model::Pod& pod, std::size_t& steps) {
  const Request request{.source = pod.node};
  Trial withPod(inventory, request, 0);
  Trial withoutPod(inventory, request, 0);
  withoutPod.lift(pod);
  for (const Trial* trial : {&withPod, &withoutPod}) trial->effort().allow(kMostStepsForSurge);
  std::optional<Rule> rule;
  try {
    rule = firstRuleAgainst(withPod, withoutPod, pod);
  } catch (const TooMuchWork&) {
    rule.reset();
  }
  steps += withPod.effort().spent() + withoutPod.effort().spent();
  return rule;
}

}  // namespace draino::capacity
