// The zones' circuit breakers.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/actions.hpp"
#include "draino/drain/reason.hpp"
#include "draino/policy/settings.hpp"
#include "memory/counters.hpp"

namespace draino::drain {

/// Stops all work in a zone where so many nodes are unwell that the fault is unlikely to be theirs.
class Breakers {
 public:
  Breakers(const policy::ClusterLimits& limits, ChangeLog& changes) : limits_(limits), changes_(changes) {}

  void countsChanged(const std::string& zone) { unchecked_.insert(zone); }
  /// Takes on a zone that an earlier leader had tripped. Its cool-down starts anew.
  void inherit(const std::string& zone);
  void update(const Counters& counters, model::Moment now);
  /// Tells of what has tripped or cooled down since it was last called.
  void announce(std::vector<Notice>& notices);
  std::optional<model::Instant> nextReset() const;

  std::optional<Reason> hold(const std::string& zone) const;
  std::set<std::string> trippedZones() const;

 private:
  bool overThreshold(const Counters& counters, const std::string& zone) const;

  const policy::ClusterLimits& limits_;
  ChangeLog& changes_;
  /// For each tripped zone, the end of its cool-down, once that has begun.
  std::map<std::string, std::optional<model::Moment>> tripped_;
  std::set<std::string> unchecked_;
  std::set<std::string> announced_;
};

}  // namespace draino::drain
