#pragma once

#include <fmt/format.h>

#include "draino/model/text.hpp"
#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Reason> alertHold(const NodeView& view, const AlertQuery& query, const BoundPolicy& policy) {
  if (query.matchers.empty()) return std::nullopt;
  const std::optional<model::AlertAnswer> answer = view.alertAnswer(query);
  const char* key = query.policy.empty() ? "--hold-on-alert" : "holdOnAlerts";
  if (!answer) return Reason{Why::AskingAlertmanager, fmt::format("{} waits for Alertmanager's answer", key)};
  if (!answer->problem.empty()) {
    return Reason{Why::NoAlertmanager, fmt::format("{} cannot be checked: {}", key, model::printable(answer->problem))};
  }
  if (answer->firing.empty()) return std::nullopt;
  // The flags see every namespace's alerts, whose names are not for a tenant.
  const bool named = policy.spec->isPlatform() || !query.policy.empty();
  return Reason{Why::Alerts, fmt::format("{} is firing, and matches {}",
                                         named ? "the alert " + model::quote(answer->firing) : "an alert", key)};
}

inline std::optional<Reason> alerts(const NodeView& view, const BoundPolicy& policy) {
  if (view.record() != nullptr && view.record()->drainStartedAt) return std::nullopt;
  const std::vector<std::string>& ofFlags = view.settings().defaults.holdOnAlerts;
  std::optional<Reason> hold = alertHold(view, {"", ofFlags}, policy);
  return hold || policy.spec->holdOnAlerts == ofFlags ? hold
                                                      : alertHold(view, {policy.id, policy.spec->holdOnAlerts}, policy);
}

}  // namespace draino::drain::gates
