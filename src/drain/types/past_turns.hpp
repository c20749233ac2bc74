// Finds out from a node which turns it has had.
#pragma once

#include <fmt/format.h>
#include <algorithm>
#include <optional>
#include <string>

#include "draino/drain/report.hpp"
#include "draino/model/node.hpp"
#include "types/work_names.hpp"

namespace draino::drain {

/// No other turn has the same.
inline std::string turnId(const std::string& nodeUid, const model::TurnRecord& turn) {
  return fmt::format("{}-{:x}", nodeUid, turn.startedAt.time_since_epoch().count());
}

inline bool isTurnOf(const model::TurnRecord& turn, const model::Record& record) {
  return record.planned && turn.policy == record.policy && turn.startedAt == record.cordonedAt;
}

/// Null if there is none.
template <class Turns>
auto* turnOfRecord(Turns& turns, const model::Record& record) {
  const auto found = std::ranges::find_if(turns, [&](const auto& turn) { return isTurnOf(turn, record); });
  return found == turns.end() ? nullptr : &*found;
}

/// Whether a key of `draino/done` is about this work of the policy's. A name means the same in every namespace, so
/// that a policy which moves repeats nothing. But no tenant's turn counts for the platform.
inline bool keyIsFor(const std::string& key, const policy::Policy& policy, const std::string& work) {
  const std::size_t slash = key.find('/');
  return (slash == 0 || !policy.isPlatform()) && std::string_view(key).substr(slash + 1) == work;
}

/// Another namespace's turn is not the policy's if it ran other actions.
inline bool turnIsFor(const model::TurnRecord& turn, const policy::Policy& policy, const std::string& work) {
  if (std::ranges::none_of(turn.work, [&](const std::string& key) { return keyIsFor(key, policy, work); }))
    return false;
  if (tenantOf(turn.policy) == policy.ns || policy.afterDrain.empty() || !turn.hasBeenHad()) return true;
  // One that was made up from `draino/done` does not say what it ran.
  if (turn.workedAt && !turn.drainedAt && turn.before == model::NodeInfo()) return true;
  return std::ranges::find_first_of(turn.actions, policy.afterDrain) != turn.actions.end();
}

/// When the node last had its turn in that work.
inline std::optional<model::WallTime> lastTurnIn(const model::Node& node, const policy::Policy& policy,
                                                 const std::string& work) {
  std::optional<model::WallTime> last;
  for (const auto& [key, time] : node.maintenance.done) {
    const auto ranOtherActions = [&, &ofKey = key](const model::TurnRecord& turn) {
      return std::ranges::count(turn.work, ofKey) > 0 && !turnIsFor(turn, policy, work);
    };
    if (keyIsFor(key, policy, work) && std::ranges::none_of(node.maintenance.turns, ranOtherActions))
      last = std::max(last, std::optional(time));
  }
  return last;
}

}  // namespace draino::drain
