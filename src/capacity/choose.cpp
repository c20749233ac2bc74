#include "choose.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace draino::capacity {
namespace {

/// Where CPU and memory alone decide, only a node that beats the best so far needs to go through the rules.
std::optional<Offer> chooseByCpuAndMemory(const Applicant& applicant) {
  std::optional<Offer> best;
  double toBeat = -std::numeric_limits<double>::infinity();
  double bestInDoubt = toBeat;
  const Trial& trial = applicant.trial;
  for (std::size_t block = 0; block < trial.topScores().size(); ++block) {
    if (trial.topScores()[block] <= toBeat) continue;
    for (const Trial::Candidate& candidate : trial.block(block)) {
      if (candidate.score <= toBeat) continue;
      Offer offer{.host = candidate.host};
      if (firstRefusal(applicant, offer)) continue;
      if (offer.doubt && best && (!best->doubt || candidate.score <= bestInDoubt)) continue;
      (offer.doubt ? bestInDoubt : toBeat) = candidate.score;
      best = std::move(offer);
    }
  }
  return best;
}

struct ScoredOffer {
  Offer offer;
  double score = 0;

  auto rank() const { return std::tuple(!offer.doubt, offer.freeStorage.has_value(), score); }
};

/// Adds one more measure of room to the scores, as a share of the most that any offer has.
template <class Measure>
void addToScores(std::vector<ScoredOffer>& offers, Measure measure) {
  double most = 1;
  for (const ScoredOffer& scored : offers) most = std::max(most, measure(scored.offer));
  for (ScoredOffer& scored : offers) scored.score += measure(scored.offer) / most;
}

std::optional<Offer> chooseByAllMeasures(const Applicant& applicant) {
  const Trial& trial = applicant.trial;
  std::vector<ScoredOffer> offers;
  for (const Trial::Candidate& candidate : trial.candidates()) {
    Offer offer{.host = candidate.host};
    if (!firstRefusal(applicant, offer)) offers.push_back({std::move(offer), candidate.score});
  }
  if (offers.empty()) return std::nullopt;
  const auto& extended = applicant.pod.shape->requests.extended;
  for (std::size_t i = 0; i < extended.size(); ++i) {
    addToScores(offers, [&](const Offer& offer) {
      const model::Node& node = trial.node(offer.host);
      const std::string& name = extended[i].first;
      const bool asDevices = applicant.devices.standInFor(i, node) && !offer.freeDevices.empty();
      return static_cast<double>(asDevices ? offer.freeDevices[i]
                                           : node.allocatable.get(name) - trial.used(offer.host).get(name));
    });
  }
  addToScores(offers, [](const Offer& offer) { return offer.freeStorage.value_or(0); });
  return std::move(std::ranges::max_element(offers, {}, &ScoredOffer::rank)->offer);
}

/// Of the resources that are short, the one that the most nodes are short of.
class LackCounter {
 public:
  void add(const Deficit& deficit, const model::Node& node) {
    auto& [nodes, lack] = byResource_[deficit.resource];
    const std::int64_t free = std::max<std::int64_t>(deficit.free, 0);
    if (++nodes == 1 || free > lack.mostFree) lack = {std::string(deficit.resource), deficit.needed, free, node.name};
  }

  std::optional<std::pair<int, Lack>> commonest() const {
    const auto found = std::ranges::max_element(byResource_, {}, [](const auto& entry) { return entry.second.first; });
    return found == byResource_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::map<std::string_view, std::pair<int, Lack>> byResource_;
};

}  // namespace

std::optional<Offer> chooseOffer(const Applicant& applicant) {
  const bool plain =
      applicant.pod.shape->requests.extended.empty() && !applicant.volumes.needsNew() && !applicant.devices.needsNew();
  return plain ? chooseByCpuAndMemory(applicant) : chooseByAllMeasures(applicant);
}

Shortfall explainRefusals(const Applicant& applicant) {
  std::map<Rule, int> counts;
  LackCounter lacks;
  for (const Trial::Candidate& candidate : applicant.trial.candidates()) {
    Offer offer{.host = candidate.host};
    const Rule rule = firstRefusal(applicant, offer).value();
    ++counts[rule];
    if (rule == Rule::Resources) lacks.add(*firstDeficit(applicant, offer.host), applicant.trial.node(offer.host));
  }
  Shortfall shortfall;
  if (auto commonest = lacks.commonest()) {
    counts[Rule::Resources] -= commonest->first;
    shortfall.lack = std::move(commonest->second);
  }
  for (const auto& [rule, nodes] : counts) {
    if (nodes > 0) shortfall.refusals.push_back({rule, nodes});
  }
  return shortfall;
}

}  // namespace draino::capacity
