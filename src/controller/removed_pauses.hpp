// Keeps a pause for a ConfigMap that is deleted and made anew, as by `kubectl replace --force`.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "draino/model/roll_control.hpp"
#include "draino/model/time.hpp"

namespace draino::controller {

class RemovedPauses {
 public:
  void keep(const std::string& ns, const model::RollControl& control, model::Instant now) {
    std::erase_if(byNamespace_, [&](const auto& entry) { return entry.second.until <= now; });
    model::RollControl pauses;
    for (const model::RollControl::OfPolicy& each : control.policies) {
      if (each.paused) pauses.policies.push_back({each.policy, each.roll, true});
    }
    if (!pauses.policies.empty()) byNamespace_[ns] = {std::move(pauses), now + kKeptFor};
  }

  std::optional<model::RollControl> take(const std::string& ns, model::Instant now) {
    auto entry = byNamespace_.extract(ns);
    if (!entry || entry.mapped().until <= now) return std::nullopt;
    return std::move(entry.mapped().pauses);
  }

 private:
  struct Kept {
    model::RollControl pauses;
    model::Instant until;
  };

  static constexpr model::Duration kKeptFor = std::chrono::hours(1);

  std::map<std::string, Kept> byNamespace_;
};

}  // namespace draino::controller
