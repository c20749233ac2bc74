#include "memory/breakers.hpp"

#include <fmt/format.h>

#include "draino/model/text.hpp"
#include "types/alarm.hpp"

namespace draino::drain {
namespace {

constexpr std::size_t kFewestUnhealthy = 3;

std::string zoneName(const std::string& zone) {
  return zone.empty() ? "the nodes without a zone" : "zone " + model::printable(zone, 64);
}

}  // namespace

void Breakers::inherit(const std::string& zone) {
  tripped_.try_emplace(zone);
  changes_.note(Topic::Kind::Breaker, zone);
  announced_.insert(zone);
  unchecked_.insert(zone);
}

bool Breakers::overThreshold(const Counters& counters, const std::string& zone) const {
  const std::size_t threshold = limits_.unhealthyZoneThreshold.of(counters.count({Count::ZoneNodes, zone}));
  return counters.count({Count::ZoneUnhealthy, zone}) >= std::max(kFewestUnhealthy, threshold);
}

void Breakers::update(const Counters& counters, model::Moment now) {
  for (const std::string& zone : std::exchange(unchecked_, {})) {
    const auto found = tripped_.find(zone);
    const bool over = overThreshold(counters, zone);
    if (found == tripped_.end()) {
      if (!over) continue;
      tripped_[zone];
      changes_.note(Topic::Kind::Breaker, zone);
    } else if (over == found->second.has_value()) {
      found->second = over ? std::nullopt : std::optional(now + limits_.breakerCooldown);
      changes_.note(Topic::Kind::Breaker, zone);
    }
  }
  std::erase_if(tripped_, [&](const auto& entry) {
    const bool cooled = entry.second && entry.second->steady <= now.steady;
    if (cooled) changes_.note(Topic::Kind::Breaker, entry.first);
    return cooled;
  });
}

void Breakers::announce(std::vector<Notice>& notices) {
  for (const auto& [zone, coolsAt] : tripped_) {
    if (announced_.insert(zone).second) {
      notices.push_back({.kind = Notice::Kind::BreakerTripped, .message = hold(zone)->text});
    }
  }
  std::erase_if(announced_, [&](const std::string& zone) {
    if (tripped_.contains(zone)) return false;
    notices.push_back({.kind = Notice::Kind::BreakerReset,
                       .message = fmt::format("the breaker for {} has cooled down", zoneName(zone))});
    return true;
  });
}

std::optional<model::Instant> Breakers::nextReset() const {
  Alarm alarm;
  for (const auto& [zone, coolsAt] : tripped_) {
    if (coolsAt) alarm.by(coolsAt->steady);
  }
  return alarm.due;
}

std::optional<Reason> Breakers::hold(const std::string& zone) const {
  const auto found = tripped_.find(zone);
  if (found == tripped_.end()) return std::nullopt;
  if (found->second) {
    return Reason{Why::Breaker, fmt::format("the breaker for {} cools down until {} (--breaker-cooldown)",
                                            zoneName(zone), model::formatTimestamp(found->second->wall))};
  }
  return Reason{Why::Breaker, fmt::format("the breaker for {} is open: {} or more are not Ready or silent "
                                          "(--unhealthy-zone-threshold)",
                                          zoneName(zone), model::formatShare(limits_.unhealthyZoneThreshold))};
}

std::set<std::string> Breakers::trippedZones() const {
  std::set<std::string> zones;
  for (const auto& [zone, coolsAt] : tripped_) zones.insert(zone);
  return zones;
}

}  // namespace draino::drain
