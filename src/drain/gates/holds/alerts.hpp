// Holds planned work while an alert matches holdOnAlerts, or may.
#pragma once

#include <fmt/format.h>

#include "draino/model/text.hpp"
#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> alertHold(const NodeView& view, const AlertQuery& query, const Claim& claim) {
  if (query.matchers.empty()) return std::nullopt;
  const std::optional<model::AlertAnswer> answer = view.alertAnswer(query);
  const char* key = query.policy.empty() ? "--hold-on-alert" : "holdOnAlerts";
  if (!answer) return Reason{Why::AskingAlertmanager, fmt::format("{} waits for Alertmanager's answer", key)};
  if (!answer->problem.empty()) {
    return Reason{Why::NoAlertmanager, fmt::format("{} cannot be checked: {}", key, model::printable(answer->problem))};
  }
  if (answer->firing.empty()) return std::nullopt;
  // The flags see every namespace's alerts, whose names are not for a tenant.
  const bool named = claim.settings().isPlatform() || !query.policy.empty();
  return Reason{Why::Alerts, fmt::format("{} is firing, and matches {}",
                                         named ? "the alert " + model::quote(answer->firing) : "an alert", key)};
}

inline std::optional<Hold> alerts(const NodeView& view, const Claim& claim) {
  const std::vector<std::string>& ofFlags = view.settings().defaults.holdOnAlerts;
  std::optional<Hold> hold = alertHold(view, {"", ofFlags}, claim);
  return hold || claim.settings().holdOnAlerts == ofFlags
             ? hold
             : alertHold(view, {claim.policy->id, claim.settings().holdOnAlerts}, claim);
}

}  // namespace draino::drain::gates
