#include "turns/predecessors.hpp"

#include <algorithm>

#include "turns/concerns.hpp"
#include "turns/waves.hpp"

namespace draino::drain {

namespace {

bool haveDifferentRolls(const BoundPolicy& earlier, const BoundPolicy& later) {
  return !earlier.spec->roll.empty() && !later.spec->roll.empty() && earlier.spec->roll != later.spec->roll;
}

}  // namespace

std::vector<std::string> predecessorsOf(const policy::Policy& policy) {
  std::vector<std::string> ids;
  ids.reserve(policy.after.size());
  for (const std::string& name : policy.after) ids.push_back(policy.ns + '/' + name);
  return ids;
}

std::string whyNotAfter(const ServiceView& view, const BoundPolicy* earlier, const BoundPolicy& later) {
  if (earlier == nullptr) return "does not act";
  if (causeOfHalt(view, earlier->id) != nullptr) return "is halted";
  if (earlier->spec->roll.empty()) return view.counted(Count::PolicyNodesLeft, earlier->id) > 0 ? "has nodes left" : "";
  // A roll that the later policy has had too says nothing of its new one.
  if (haveDifferentRolls(*earlier, later) && view.rollStart(startKey(later.id, rollWork(*earlier->spec))) != nullptr)
    return kStillHasLastRoll;
  const std::string key = rollKeyOf(*earlier);
  const model::RollStart* start = view.rollStart(key);
  if (start == nullptr) return "has not begun its roll";
  if (view.counted(Count::RollNodesLeft, key) > 0) return "has nodes left";
  if (view.counted(Count::RollSkipped, key) > 0 || (start->gone && start->gone->skipped > 0))
    return "has skipped nodes, so its roll is not complete";
  // Such as one whose selector has a slip, or whose nodes have all been removed.
  const bool provesNothing = !later.spec->roll.empty() && view.counted(Count::RollNodesLeft, rollKeyOf(later)) > 0 &&
                             proofOfRoll(view, *earlier).size() == 0;
  return provesNothing ? "has no node that is well after its roll" : "";
}

bool hasRolledSince(const ServiceView& view, const model::Node& node, const BoundPolicy& earlier,
                    const BoundPolicy& later) {
  if (!haveDifferentRolls(earlier, later)) return false;
  const SettledTurns::OfWork& settled = view.settledIn(rollKeyOf(earlier));
  const std::string& ns = later.spec->ns;
  return !settled.empty() && std::ranges::any_of(node.maintenance.done, [&](const auto& entry) {
    const auto& [key, time] = entry;
    const std::string work = workOfDoneKey(key);
    return isRollKey(key) && key == doneKey(ns, work) && work != rollWork(*later.spec) &&
           work != rollWork(*earlier.spec) && time > settled.rbegin()->first;
  });
}

std::optional<model::WallTime> endOfLastSoak(const ServiceView& view, const BoundPolicy& policy) {
  const SettledTurns::OfWork& settled = view.settledIn(policy.spec->roll.empty() ? policy.id : rollKeyOf(policy));
  if (settled.empty() || policy.spec->soak == model::Duration::zero()) return std::nullopt;
  return settled.rbegin()->first + policy.spec->soak;
}

}  // namespace draino::drain
