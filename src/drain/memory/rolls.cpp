#include "memory/rolls.hpp"

#include <algorithm>

#include "types/work_names.hpp"

namespace draino::drain {
namespace {

// Half of Kubernetes' 256 KiB for an object's annotations. A usual roll takes 85 bytes.
constexpr std::size_t kMostRollBytes = std::size_t{128} * 1024;
constexpr std::size_t kMostRollBytesPerTenant = 2048;

std::size_t storedSize(const std::string& key) {
  return key.size() + 52;
}

std::string policyOfStart(const std::string& key) {
  return key.substr(0, key.find(' '));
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

void Rolls::nodeGone(const Usage& usage, const model::Record* record) {
  for (const auto& [count, key] : usage) {
    if (count != Count::RollNodes || find(key) == nullptr) continue;
    std::optional<std::size_t>& nodes = starts_.at(tenantOfStart(key)).at(key).nodes;
    if (nodes > std::size_t{0}) --*nodes;
  }
  if (record == nullptr) return;
  for (const std::string& done : record->work) {
    const std::string key = startKey(record->policy, workOfDoneKey(done));
    if (workOfDoneKey(done).starts_with(kOutdatedWork) && find(key) == nullptr && isInUse(key)) {
      add(key, {.stored = {wholeSecondOf(record->cordonedAt)}});
    }
  }
}

void Rolls::forgetTenant(const std::string& ns) {
  unchecked_.erase(ns);
  const auto gone = starts_.extract(ns);
  if (!gone) return;
  for (const auto& [key, start] : gone.mapped()) bytes_ -= storedSize(key);
  changed_ = true;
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
      if (!start.nodes && nodes == 0 && !isInUse(key)) continue;
      // Nodes that are missing at a takeover were deleted. Later, one that leaves the selector leaves the total.
      std::size_t& total = start.stored.total;
      const std::size_t gone = total - std::min(total, start.nodes.value_or(nodes));
      changed_ |= std::exchange(total, gone + nodes) != gone + nodes;
      start.nodes = nodes;
    }
  }
}

void Rolls::begin(const BoundPolicy& policy) {
  const std::string work = rollWork(*policy.spec);
  const std::string key = startKey(policy.id, work);
  if (find(key) != nullptr) return;
  const model::Moment now = cluster_.now();
  const model::WallTime nextSecond = wholeSecondOf(now.wall) + std::chrono::seconds(1);
  // This process's clock may be behind the API server's.
  Start start{.stored = {std::max(nextSecond, wholeSecondOf(cluster_.newestNodeAt()) + std::chrono::seconds(1))},
              .waitsForSecond = !atOnce_};
  for (const auto& [other, known] : starts_[policy.spec->ns]) {
    if (other == startKey(policyOfStart(other), work))
      start.stored.since = std::min(start.stored.since, known.stored.since);
  }
  add(key, start);
  if (start.waitsForSecond && find(key) != nullptr) begins_.schedule(key, now.steady + (nextSecond - now.wall));
}

void Rolls::beginDue() {
  while (const std::optional<std::string> key = begins_.popDue(cluster_.now().steady)) {
    if (find(*key) == nullptr) continue;
    starts_.at(tenantOfStart(*key)).at(*key).waitsForSecond = false;
    noteBegun(*key);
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
    }
  }
}

Rolls::Stored Rolls::toStore() const {
  Stored stored;
  for (const auto& [ns, starts] : starts_) {
    for (const auto& [key, start] : starts) stored.emplace(key, start.stored);
  }
  return stored;
}

}  // namespace draino::drain
