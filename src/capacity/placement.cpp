#include "draino/capacity/placement.hpp"

#include <algorithm>

namespace draino::capacity {
namespace {

bool dependsOnNeighbours(const Shortfall& shortfall) {
  return shortfall.cause == Shortfall::Cause::Unsupported ||
         std::ranges::any_of(shortfall.refusals, [](const Refusal& refusal) {
           return refusal.rule >= Rule::PodAffinity && refusal.rule <= Rule::Spread;
         });
}

}  // namespace

std::string_view toString(Verdict verdict) {
  switch (verdict) {
    case Verdict::Yes: return "yes";
    case Verdict::No: return "no";
    case Verdict::Pinned: return "pinned";
    case Verdict::Unknown: break;
  }
  return "unknown";
}

Verdict Placement::verdict() const {
  for (const Verdict worst : {Verdict::No, Verdict::Unknown}) {
    if (std::ranges::count(pods, worst, &PodPlacement::verdict) != 0) return worst;
  }
  return Verdict::Yes;
}

bool Placement::mayGainFrom(RoomChange change) const {
  return change != RoomChange::None && std::ranges::any_of(pods, [&](const PodPlacement& pod) {
           return pod.shortfall && (change == RoomChange::MoreRoom || dependsOnNeighbours(*pod.shortfall));
         });
}

}  // namespace draino::capacity
