#include "place.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "choose.hpp"
#include "pins.hpp"

namespace draino::capacity {
namespace {

/// Sorts pods largest first, and then by name.
class LargestFirst {
 public:
  explicit LargestFirst(const Trial& trial) {
    for (const Trial::Candidate& candidate : trial.candidates()) {
      const model::Resources& offered = trial.node(candidate.host).allocatable;
      cpu_ = std::max(cpu_, static_cast<double>(offered.cpu));
      memory_ = std::max(memory_, static_cast<double>(offered.memory));
    }
  }

  bool operator()(const model::Pod* a, const model::Pod* b) const {
    if (size(*a) != size(*b)) return size(*a) > size(*b);
    return std::tie(a->ns(), a->name, a->uid) < std::tie(b->ns(), b->name, b->uid);
  }

 private:
  /// Few nodes have devices, so the pods that need them choose before others fill those nodes.
  std::pair<bool, double> size(const model::Pod& pod) const {
    const model::PodShape& shape = *pod.shape;
    const bool needsDevices = !shape.requests.extended.empty() || !shape.constraints.resourceClaims.empty() ||
                              !shape.constraints.resourceClaimTemplates.empty();
    return {needsDevices, std::max(static_cast<double>(shape.requests.cpu) / cpu_,
                                   static_cast<double>(shape.requests.memory) / memory_)};
  }

  double cpu_ = 1;
  double memory_ = 1;
};

void settle(PodPlacement& placement, Verdict verdict, Shortfall shortfall) {
  shortfall.ns = placement.pod->ns();
  shortfall.pod = placement.pod->name;
  placement.verdict = verdict;
  placement.shortfall = std::move(shortfall);
}

/// Another pod's arrival can meet a pod's affinity, or raise the minimum of its spread.
bool mayFitLater(const PodPlacement& placement) {
  return placement.verdict == Verdict::No &&
         std::ranges::any_of(placement.shortfall->refusals, [](const Refusal& refusal) {
           return refusal.rule == Rule::PodAffinity || refusal.rule == Rule::Spread;
         });
}

/// The rules up to host ports never rest on what cannot be evaluated.
bool holdsDespiteDoubt(const Shortfall& refused) {
  return std::ranges::all_of(refused.refusals, [](const Refusal& refusal) { return refusal.rule <= Rule::HostPorts; });
}

std::size_t stepsFor(const Inventory& inventory, const Request& request) {
  return std::min(stepsAllowed(inventory), request.bounds.mostSteps);
}

class Placer {
 public:
  Placer(const Inventory& inventory, const Request& request, std::uint32_t attempt)
      : inventory_(inventory),
        request_(request),
        attempt_(attempt),
        trial_(inventory, request, attempt),
        storage_(trial_),
        devices_(inventory.catalog),
        largestFirst_(trial_) {}

  Placement run() {
    Placement result;
    for (const PodPtr& pod : request_.pods) result.pods.push_back({.pod = pod});
    std::vector<PodPlacement*> moving = liftMoving(result.pods);
    if (moving.empty()) return result;
    keepPromises();
    placePending();
    trial_.effort().allow(stepsFor(inventory_, request_));
    std::ranges::sort(moving, largestFirst_, [](const PodPlacement* placement) { return placement->pod.get(); });
    if (attempt_ > 0) {
      std::ranges::stable_sort(moving, {}, [&](const PodPlacement* each) { return lot(each->pod->name, attempt_); });
    }
    for (std::size_t before = 0; before != moving.size();) {
      before = moving.size();
      for (PodPlacement* placement : moving) placeOne(*placement);
      std::erase_if(moving, [](const PodPlacement* placement) { return !mayFitLater(*placement); });
    }
    for (auto& [name, use] : destinations_) result.destinations.push_back(std::move(use));
    return result;
  }

  std::size_t stepsSpent() const { return trial_.effort().spent(); }

 private:
  std::vector<PodPlacement*> liftMoving(std::vector<PodPlacement>& placements) {
    std::vector<PodPlacement*> moving;
    for (PodPlacement& placement : placements) {
      const model::Pod& pod = *placement.pod;
      if (!needsRoom(pod)) continue;
      if (auto pin = request_.sourceStaysOpen ? std::nullopt : findPin(inventory_, pod)) {
        settle(placement, Verdict::Pinned, {.cause = Shortfall::Cause::Pinned, .subject = std::move(*pin)});
      } else {
        trial_.lift(pod);
        moving.push_back(&placement);
      }
    }
    return moving;
  }

  void keepPromises() {
    std::set<model::Uid> own;
    for (const PodPtr& pod : request_.pods) own.insert(pod->uid);
    for (const Reservation& reservation : request_.reservations) {
      const auto host = inventory_.findHost(reservation.node);
      if (own.contains(reservation.pod->uid) || !host || !inventory_.hosts[*host].node) continue;
      trial_.lift(*reservation.pod);
      take(*reservation.pod, {.host = *host, .devices = reservation.devices, .storage = reservation.storage});
    }
  }

  void placePending() {
    std::vector<const model::Pod*> pending = inventory_.pending.reserving();
    std::ranges::sort(pending, largestFirst_);
    // The nominated go first: their room is spoken for.
    std::ranges::stable_partition(pending, [](const model::Pod* pod) { return !pod->nominatedNode.empty(); });
    for (const model::Pod* pod : pending) {
      trial_.effort().allow(stepsFor(inventory_, request_) / pending.size());
      if (const auto offer = offerForPending(*pod)) take(*pod, *offer);
    }
  }

  std::optional<Offer> offerForPending(const model::Pod& pod) {
    // It need not fit there yet: its victims keep their room until they have ended.
    if (const auto host = inventory_.findHost(pod.nominatedNode); host && inventory_.hosts[*host].node) {
      return Offer{.host = *host};
    }
    if (pod.parked) return std::nullopt;
    try {
      return chooseOffer(Applicant(trial_, storage_, devices_, pod));
    } catch (const TooMuchWork&) {
      return std::nullopt;
    }
  }

  void placeOne(PodPlacement& placement) {
    placement = {.pod = placement.pod};
    try {
      tryNodes(placement);
    } catch (const TooMuchWork&) {
      settle(placement, Verdict::Unknown, cannotEvaluate("this many constraints in one placement"));
    }
  }

  void tryNodes(PodPlacement& placement) {
    trial_.effort().spend(1);
    const Applicant applicant(trial_, storage_, devices_, *placement.pod);
    const Findings& findings = applicant.findings;
    if (findings.obstacle) return settle(placement, Verdict::No, *findings.obstacle);
    const auto offer = chooseOffer(applicant);
    if (!offer) {
      Shortfall refused = explainRefusals(applicant);
      const bool certain = holdsDespiteDoubt(refused) && !placement.pod->shape->outline;
      if (findings.doubt && !certain) return settle(placement, Verdict::Unknown, *findings.doubt);
      return settle(placement, Verdict::No, std::move(refused));
    }
    if (const auto& doubt = findings.doubt ? findings.doubt : offer->doubt) {
      settle(placement, Verdict::Unknown, *doubt);
    } else {
      placement.destination = trial_.node(offer->host).name;
    }
    placement.reservation = reservation(placement.pod, *offer);
  }

  Reservation reservation(const PodPtr& pod, const Offer& offer) {
    const model::Node& node = trial_.node(offer.host);
    NodeUse& use = destinations_.try_emplace(node.name, NodeUse{node.name, node.allocatable, trial_.used(offer.host)})
                       .first->second;
    take(*pod, offer);
    use.after = trial_.used(offer.host);
    return {pod, node.name, offer.devices, offer.storage};
  }

  void take(const model::Pod& pod, const Offer& offer) {
    trial_.arrive(pod, offer.host);
    storage_.take(offer.storage);
    devices_.take(offer.devices);
  }

  const Inventory& inventory_;
  const Request& request_;
  std::uint32_t attempt_;
  Trial trial_;
  StorageStock storage_;
  DeviceStock devices_;
  LargestFirst largestFirst_;
  std::map<std::string, NodeUse> destinations_;
};

bool mindsNeighbours(const PodPtr& pod) {
  const model::Constraints& constraints = pod->shape->constraints;
  return !constraints.affinity.empty() || !constraints.antiAffinity.empty() || !constraints.spread.empty();
}

bool strandedByNeighbours(const PodPlacement& placement) {
  return placement.verdict == Verdict::No &&
         std::ranges::any_of(placement.shortfall->refusals, [](const Refusal& refusal) {
           using enum Rule;
           const Rule rule = refusal.rule;
           return rule == PodAffinity || rule == PodAntiAffinity || rule == OthersAntiAffinity || rule == Spread;
         });
}

/// The scheduler places pods one at a time, in an order of its own, and never moves one to make way for the next. So a
/// pod that depends on its neighbours fits only if it does so whichever way the others fall.
void tryOtherOrders(const Inventory& inventory, const Request& request, Placement& placement) {
  constexpr std::size_t kMostAttempts = 16;
  constexpr std::size_t kNodeVisits = 4000;
  const std::size_t attempts = std::clamp<std::size_t>(kNodeVisits / inventory.hosts.size(), 1, kMostAttempts);
  std::size_t steps = 0;
  for (std::uint32_t attempt = 1; attempt <= attempts && steps < stepsFor(inventory, request); ++attempt) {
    Placer placer(inventory, request, attempt);
    const Placement other = placer.run();
    steps += placer.stepsSpent();
    const auto stranded = std::ranges::find_if(other.pods, strandedByNeighbours);
    if (stranded == other.pods.end()) continue;
    PodPlacement& doubted = placement.pods[static_cast<std::size_t>(stranded - other.pods.begin())];
    doubted.destination.clear();
    return settle(doubted, Verdict::Unknown,
                  {.cause = Shortfall::Cause::Chance, .refusals = stranded->shortfall->refusals});
  }
}

}  // namespace

Placement placeOnPaper(const Inventory& inventory, const Request& request) {
  Placement placement = Placer(inventory, request, 0).run();
  const bool interdependent = request.pods.size() > 1 && std::ranges::any_of(request.pods, mindsNeighbours);
  if (interdependent && !inventory.hosts.empty() && placement.verdict() == Verdict::Yes) {
    tryOtherOrders(inventory, request, placement);
  }
  return placement;
}

}  // namespace draino::capacity
