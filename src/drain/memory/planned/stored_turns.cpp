#include "memory/planned/stored_turns.hpp"

#include <algorithm>
#include <tuple>

#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

// With the rolls and the drain starts, this fits Kubernetes' 256 KiB for an object's annotations.
constexpr std::size_t kMostTurnBytes = std::size_t{48} * 1024;
constexpr std::size_t kMostTurnBytesPerTenant = std::size_t{12} * 1024;

/// Only a change of these is worth a write of the Lease.
auto essentialsOf(const model::StoredTurn& stored) {
  const model::TurnRecord& turn = stored.turn;
  return std::tuple(std::tie(turn.work, turn.actions, turn.workloads, turn.cause, turn.halts, turn.excused),
                    std::tie(stored.needsReplacement, stored.gone, stored.witness, stored.replacement),
                    turn.isOpen() ? model::TurnStage::Taken : turn.stage);
}

std::size_t bytesOfTurn(const model::StoredTurn& stored) {
  const model::TurnRecord& turn = stored.turn;
  std::size_t bytes = 640 + stored.node.size() + stored.witness.size() + stored.replacement.size() +
                      turn.policy.size() + turn.wave.size() + turn.gangTurn.size() + turn.reason.size() +
                      turn.before.versions().size() + turn.after.versions().size();
  for (const auto* texts : {&turn.work, &turn.actions, &stored.othersReplacements, &stored.taints}) {
    for (const std::string& text : *texts) bytes += text.size() + 3;
  }
  for (const auto& [key, goal] : turn.workloads) bytes += key.size() + 8;
  for (const auto& [key, name] : turn.gangs) bytes += key.size() + 2 * name.size() + 8;
  for (const auto& [key, since] : turn.daemonSets) bytes += key.size() + 34;
  for (const model::TurnPod& pod : turn.pods) bytes += pod.ns.size() + pod.name.size() + pod.reason.size() + 40;
  return bytes;
}

}  // namespace

StoredTurns::Entry& StoredTurns::put(model::StoredTurn stored, model::Instant now) {
  const std::string id = turnId(stored.uid, stored.turn);
  const auto [found, added] = entries_.try_emplace(id, Entry{.knownSince = now});
  Entry& entry = found->second;
  // The node's own copy knows nothing of them.
  if (!stored.gone && stored.othersReplacements.empty()) stored.othersReplacements = entry.stored.othersReplacements;
  if (added || essentialsOf(entry.stored) != essentialsOf(stored)) {
    changed_ = true;
    if (!added) index(id, entry.stored, false);
    index(id, stored, true);
  }
  entry.stored = std::move(stored);
  return entry;
}

void StoredTurns::erase(const std::string& id) {
  const auto gone = entries_.extract(id);
  if (!gone) return;
  index(id, gone.mapped().stored, false);
  changed_ = true;
}

void StoredTurns::index(const std::string& id, const model::StoredTurn& stored, bool present) {
  if (present) idsByNode_.emplace(stored.node, id);
  if (!present) idsByNode_.erase({stored.node, id});
  for (const auto& [workload, goal] : stored.turn.workloads) {
    if (present) goals_[workload][id] = goal;
    if (!present && goals_[workload].erase(id) > 0 && goals_[workload].empty()) goals_.erase(workload);
    changes_.note(Topic::Kind::Workload, workload);
  }
}

const StoredTurns::Entry* StoredTurns::find(const std::string& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<std::string> StoredTurns::idsOn(const std::string& node) const {
  std::vector<std::string> ids;
  for (auto each = idsByNode_.lower_bound({node, {}}); each != idsByNode_.end() && each->first == node; ++each)
    ids.push_back(each->second);
  return ids;
}

const std::map<std::string, int>& StoredTurns::goalsFor(const std::string& workload) const {
  static const std::map<std::string, int> none;
  const auto found = goals_.find(workload);
  return found == goals_.end() ? none : found->second;
}

void StoredTurns::setControlPlaneNodes(std::size_t count) {
  if (std::exchange(controlPlaneNodes_, count) == count) return;
  changed_ = true;
  changes_.note(Topic::Kind::Limits);
}

void StoredTurns::markSaved(Entry& entry) {
  if (!std::exchange(entry.saved, true)) changes_.note(Topic::Kind::Handover);
}

void StoredTurns::markSaved(const std::vector<model::StoredTurn>& stored) {
  for (const model::StoredTurn& each : stored) {
    if (const auto found = entries_.find(turnId(each.uid, each.turn)); found != entries_.end())
      markSaved(found->second);
  }
}

std::vector<model::StoredTurn> StoredTurns::toStore() {
  std::vector<Entry*> order;
  order.reserve(entries_.size());
  for (auto& [id, entry] : entries_) order.push_back(&entry);
  // No tenant can crowd the platform out, and no turn that has ended well one that may halt its work.
  std::ranges::stable_sort(order, {}, [](const Entry* entry) {
    const model::TurnRecord& turn = entry->stored.turn;
    // Of a large gang's nodes, those matter whose action has begun, and which have yet to be well again.
    return std::tuple(!turn.isOpen() && !turn.countsAsFailed(), !tenantOf(turn.policy).empty(), !turn.halts,
                      !turn.isOpen(), !turn.gangTurn.empty() && (turn.actions.empty() || turn.workedAt));
  });

  std::size_t bytes = 0;
  std::map<std::string_view, std::size_t> bytesOfTenant;
  const auto take = [&](std::string_view tenant, std::size_t more) {
    if (bytes + more > kMostTurnBytes || (!tenant.empty() && bytesOfTenant[tenant] + more > kMostTurnBytesPerTenant))
      return false;
    bytes += more;
    bytesOfTenant[tenant] += more;
    return true;
  };
  std::vector<std::pair<model::StoredTurn, const Entry*>> chosen;
  for (Entry* entry : order) {
    model::StoredTurn brief = entry->stored;
    brief.turn.workloads.clear();
    brief.turn.daemonSets.clear();
    take(tenantOf(entry->stored.turn.policy), bytesOfTurn(brief)) ? void(chosen.emplace_back(std::move(brief), entry))
                                                                  : markSaved(*entry);
  }
  // The lists of workloads and DaemonSets get the room that is left.
  std::vector<model::StoredTurn> stored;
  for (auto& [brief, entry] : chosen) {
    const bool whole = take(tenantOf(entry->stored.turn.policy), bytesOfTurn(entry->stored) - bytesOfTurn(brief));
    stored.push_back(whole ? entry->stored : brief);
  }
  return stored;
}

}  // namespace draino::drain
