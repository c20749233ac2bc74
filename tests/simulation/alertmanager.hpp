// The alerts of a run, with their past, and the answers that Alertmanager gives about them.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "dice.hpp"

namespace draino::sim {

/// So long may the service go by an answer.
inline constexpr Duration kAnswerLife = 30s;

struct Alertmanager {
  struct Span {
    Instant from;
    Instant until;

    bool covers(Instant first, Instant last) const { return from <= first && last < until; }
  };

  struct Alert {
    Span firing;
    std::string ns;
    /// Its one other label, as the matcher that it meets.
    std::string matcher;
  };

  std::vector<Alert> alerts;
  std::vector<Span> outages;

  /// With no namespace, every alert counts.
  bool fires(const std::string& ns, const std::string& matcher, Instant first, Instant last) const {
    return std::ranges::any_of(alerts, [&](const Alert& alert) {
      return (ns.empty() || alert.ns == ns) && alert.matcher == matcher && alert.firing.covers(first, last);
    });
  }
  bool isAway(Instant first, Instant last) const {
    return std::ranges::any_of(outages, [&](const Span& outage) { return outage.covers(first, last); });
  }
};

}  // namespace draino::sim
