#include "memory/planned/rolls.hpp"

#include <algorithm>

#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

// As storedSize() counts, for which a usual roll takes 85 bytes. The text may be half as long again.
constexpr std::size_t kMostRollBytes = std::size_t{96} * 1024;
constexpr std::size_t kMostRollBytesPerTenant = 2048;

std::size_t storedSize(const std::string& key) {
  return key.size() + 52;
}

std::string policyOfStart(const std::string& key) {
  return key.substr(0, key.find(' '));
}

std::string witnessOf(const std::string& node) {
  return fmt::format("{:x}", std::hash<std::string>()(node) >> 16);
}

model::WallTime wholeSecondOf(model::WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time);
}

}  // namespace

std::string tenantOfStart(const std::string& key) {
  return std::string(tenantOf(policyOfStart(key)));
}

const Rolls::Start* Rolls::find(const std::string& key) const {
  const auto tenant = starts_.find(tenantOfStart(key));
  if (tenant == starts_.end()) return nullptr;
  const auto found = tenant->second.find(key);
  return found == tenant->second.end() ? nullptr : &found->second;
}

bool selects(const BoundPolicy& policy, const TrackedNode* node) {
  return node != nullptr && std::ranges::count(node->policies, &policy) > 0;
}

const TrackedNode* anyNodeOf(const ClusterState& cluster, const BoundPolicy& policy) {
  if (policy.selectedNodes == 0) return nullptr;
  const auto found =
      std::ranges::find_if(cluster.nodes(), [&](const auto& each) { return selects(policy, &each.second); });
  return found == cluster.nodes().end() ? nullptr : &found->second;
}

void Rolls::nodeGone(const Usage& usage, const model::Node& node, const model::Record* record) {
  for (const auto& [count, key] : usage) {
    if (count != Count::RollNodes || find(key) == nullptr) continue;
    std::optional<std::size_t>& nodes = starts_.at(tenantOfStart(key)).at(key).nodes;
    if (nodes > std::size_t{0}) --*nodes;
  }
  if (record == nullptr) return;
  const model::TurnRecord* turn = turnOfRecord(node.maintenance.turns, *record);
  const model::WallTime since = turn != nullptr ? turn->newestNodeAt + std::chrono::seconds(1) : record->cordonedAt;
  for (const std::string& done : record->work) {
    const std::string key = startKey(record->policy, workOfDoneKey(done));
    if (workOfDoneKey(done).starts_with(kOutdatedWork) && find(key) == nullptr && isInUse(key)) {
      add(key, {.stored = {wholeSecondOf(since)}});
    }
  }
}

void Rolls::countGone(const std::string& key, TurnOutcome outcome) {
  if (find(key) == nullptr) return;
  Start& start = starts_.at(tenantOfStart(key)).at(key);
  // Until this leader has counted, the last one may have seen the same node go.
  if (!start.nodes || !start.stored.gone || outcome == TurnOutcome::Waiting) return;
  model::GoneNodes& gone = *start.stored.gone;
  ++(outcome == TurnOutcome::Done ? gone.done : outcome == TurnOutcome::Failed ? gone.failed : gone.skipped);
  changed_ = true;
  changes_.note(Topic::Kind::Selection, tenantOfStart(key));
}

void Rolls::update(const Counters& counters) {
  for (const std::string& ns : std::exchange(unchecked_, {})) {
    for (const auto& policy : cluster_.policies().of(ns)) {
      if (policy->acts() && policy->grant->nodes && !policy->spec->roll.empty()) begin(*policy);
    }
    const auto tenant = starts_.find(ns);
    if (tenant == starts_.end()) continue;
    for (auto& [key, start] : tenant->second) {
      const std::size_t nodes = counters.count({Count::RollNodes, key});
      if (start.waitsForSecond || (!start.nodes && nodes == 0 && !isInUse(key))) continue;
      keepWitness(key, start);
      // Its nodes are not counted before it has begun.
      if (!start.saved) continue;
      // Nodes that are missing at a takeover were deleted. Later, one that leaves the selector leaves the total.
      std::size_t& total = start.stored.total;
      const std::size_t gone = total - std::min(total, start.nodes.value_or(nodes));
      changed_ |= std::exchange(total, gone + nodes) != gone + nodes;
      if (!start.stored.gone) {
        start.stored.gone = model::GoneNodes{.done = gone};
        changed_ = true;
      }
      start.nodes = nodes;
    }
  }
}

void Rolls::keepWitness(const std::string& key, Start& start) {
  const BoundPolicy* policy = cluster_.policies().find(policyOfStart(key));
  if (!isInUse(key) || selects(*policy, cluster_.node(start.witness))) return;
  const TrackedNode* node = anyNodeOf(cluster_, *policy);
  if (node == nullptr) return;
  start.witness = node->node->name;
  changed_ |= std::exchange(start.stored.witness, witnessOf(start.witness)) != witnessOf(start.witness);
}

void Rolls::recall(const std::string& ns, const std::vector<RollReport>& rolls) {
  // About as many as a namespace has room for on the Lease. The tenant can write its own status.
  constexpr std::size_t kMostRecalled = 32;
  recalled_.erase(ns);
  for (const RollReport& roll : std::span(rolls).first(std::min(rolls.size(), kMostRecalled))) {
    if (!roll.since || roll.name.size() > 63) continue;
    model::RollStart& start = recalled_[ns][roll.name] = {*roll.since, roll.total + roll.removed};
    // Then each node that is gone was done.
    if (roll.done == roll.total && roll.removed == 0) start.gone.reset();
  }
}

std::optional<model::RollStart> Rolls::earlierStart(const BoundPolicy& policy) const {
  const policy::Policy& spec = *policy.spec;
  const std::string work = rollWork(spec);
  std::optional<model::WallTime> since;
  std::optional<model::WallTime> ownSince;
  std::optional<model::WallTime> firstTurn;
  model::WallTime newestMember;
  std::set<std::string> witnesses;
  for (const auto& [name, tracked] : cluster_.nodes()) {
    if (!selects(policy, &tracked)) continue;
    witnesses.insert(witnessOf(name));
    const model::Node& node = *tracked.node;
    for (const model::TurnRecord& turn : node.maintenance.turns) {
      if (!turn.rollSince || !turnIsFor(turn, spec, work)) continue;
      since = std::min(since.value_or(*turn.rollSince), *turn.rollSince);
      if (turn.policy == policy.id) ownSince = std::min(ownSince.value_or(*turn.rollSince), *turn.rollSince);
    }
    if (const std::optional<model::WallTime> had = lastTurnIn(node, spec, work)) {
      firstTurn = std::min(firstTurn.value_or(*had), *had);
      newestMember = std::max(newestMember, node.createdAt);
    }
  }

  std::optional<model::RollStart> earliest;
  for (const auto& [ns, starts] : starts_) {
    for (const auto& [key, start] : starts) {
      if (start.waitsForSecond || key != startKey(policyOfStart(key), work)) continue;
      const bool sharesNodes = witnesses.contains(start.stored.witness);
      if (ns != spec.ns && (spec.isPlatform() || !sharesNodes)) continue;
      if (ownSince && start.stored.since != *ownSince) continue;
      // The counts of a policy with other nodes are not this one's.
      const model::RollStart found = sharesNodes || !isInUse(key) ? start.stored : model::RollStart{start.stored.since};
      if (!earliest || found.since < earliest->since) earliest = found;
    }
  }
  if (earliest) return earliest;
  if (ownSince) return model::RollStart{*ownSince};
  // A roll that deletes its nodes leaves none that remembers it.
  const auto recalled = recalled_.find(spec.ns);
  if (!since && recalled != recalled_.end() && recalled->second.contains(spec.roll))
    return recalled->second.at(spec.roll);
  if (!since && !firstTurn) return std::nullopt;
  // If no node says when the roll began, it began no later than its first turn.
  return model::RollStart{since ? *since : wholeSecondOf(std::max(*firstTurn, newestMember + std::chrono::seconds(1)))};
}

// A roll goes by the API server's clock, so that no clock of the service's can make a node due that joined later.
void Rolls::begin(const BoundPolicy& policy) {
  const std::string key = startKey(policy.id, rollWork(*policy.spec));
  if (find(key) != nullptr) return;
  if (const std::optional<model::RollStart> earlier = earlierStart(policy)) return add(key, {.stored = *earlier});
  add(key, {.stored = {afterNewestNode()}, .waitsForSecond = !atOnce_});
  if (!atOnce_ && find(key) != nullptr) begins_.schedule(key, cluster_.now().steady + std::chrono::seconds(1));
}

model::WallTime Rolls::afterNewestNode() const {
  return wholeSecondOf(cluster_.newestNodeAt()) + std::chrono::seconds(1);
}

void Rolls::beginDue() {
  while (const std::optional<std::string> key = begins_.popDue(cluster_.now().steady)) {
    if (find(*key) == nullptr || !find(*key)->waitsForSecond) continue;
    Start& start = starts_.at(tenantOfStart(*key)).at(*key);
    // The watch may only now have shown nodes that were there before. One of this very second would leave a doubt.
    start.stored.since = std::max(start.stored.since, std::min(afterNewestNode(), wholeSecondOf(cluster_.now().wall)));
    start.waitsForSecond = false;
    changed_ = true;
    review(tenantOfStart(*key));
  }
}

void Rolls::noteBegun(const std::string& key) {
  changes_.note(Topic::Kind::Roll, key);
  changes_.note(Topic::Kind::Selection, tenantOfStart(key));
}

void Rolls::add(const std::string& key, Start start) {
  const std::string ns = tenantOfStart(key);
  const auto tenantBytes = [&] {
    std::size_t bytes = storedSize(key);
    for (const auto& [other, known] : starts_[ns]) bytes += storedSize(other);
    return bytes;
  };
  while (tenantBytes() > kMostRollBytesPerTenant) {
    if (!forgetOne(ns)) return;
  }
  // No tenant can crowd the platform out.
  while (!ns.empty() && bytes_ + storedSize(key) > kMostRollBytes) {
    if (!forgetOne(std::nullopt)) return;
  }
  starts_[ns].emplace(key, start);
  bytes_ += storedSize(key);
  changed_ = true;
  changes_.note(Topic::Kind::Roll, key);
}

bool Rolls::isInUse(const std::string& key) const {
  const BoundPolicy* policy = cluster_.policies().find(policyOfStart(key));
  return policy != nullptr && (key == startKey(policy->id, rollWork(*policy->spec)) ||
                               key == startKey(policy->id, outdatedWork(*policy->spec)));
}

bool Rolls::forgetOne(const std::optional<std::string>& ns) {
  const OfNamespace::value_type* oldest = nullptr;
  for (const auto& [tenant, starts] : starts_) {
    if (ns && tenant != *ns) continue;
    for (const auto& entry : starts) {
      if ((oldest == nullptr || entry.second.stored.since < oldest->second.stored.since) && !isInUse(entry.first)) {
        oldest = &entry;
      }
    }
  }
  if (oldest == nullptr) return false;
  const std::string key = oldest->first;
  bytes_ -= storedSize(key);
  starts_.at(tenantOfStart(key)).erase(key);
  changed_ = true;
  return true;
}

void Rolls::inherit(const Stored& stored) {
  for (auto& [ns, starts] : starts_) {
    for (auto& [key, start] : starts) {
      start.nodes.reset();
      start.saved = false;
    }
  }
  for (const auto& [key, start] : stored) {
    if (find(key) == nullptr) bytes_ += storedSize(key);
    starts_[tenantOfStart(key)][key] = {.stored = start, .saved = true};
  }
  for (const std::string& ns : cluster_.policies().tenants()) review(ns);
  changed_ = true;
}

void Rolls::markSaved(const Stored& stored) {
  for (auto& [ns, starts] : starts_) {
    for (auto& [key, start] : starts) {
      if (start.saved || !stored.contains(key)) continue;
      start.saved = true;
      noteBegun(key);
      review(ns);
    }
  }
}

Rolls::Stored Rolls::toStore() const {
  Stored stored;
  for (const auto& [ns, starts] : starts_) {
    for (const auto& [key, start] : starts) {
      if (!start.waitsForSecond) stored.emplace(key, start.stored);
    }
  }
  return stored;
}

}  // namespace draino::drain
