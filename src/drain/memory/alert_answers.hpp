// What Alertmanager has said.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "draino/drain/alerts.hpp"
#include "draino/model/handover.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// Alertmanager's last answer to each query. One that grows old wakes nobody: that matters only to a drain that is
/// about to start, and then the next answer wakes it.
class AlertAnswers {
 public:
  using Holds = std::map<std::string, model::AlertAnswer>;

  explicit AlertAnswers(ChangeLog& changes) : changes_(changes) {}

  void set(AlertQuery query, model::AlertAnswer answer, model::Instant now) {
    if (to(query, now) != answer) {
      changes_.note(Topic::Kind::Alerts, query.policy);
      changed_ = true;
    }
    entries_[query.policy] = {std::move(query.matchers), std::move(answer), now + kAlertAnswerLife};
  }

  /// For a plan, which asks nobody: these hold, and no other alert fires.
  void suppose(Holds holds) { supposed_ = std::move(holds); }

  std::optional<model::AlertAnswer> to(const AlertQuery& query, model::Instant now) const {
    if (supposed_) return supposed_->contains(query.policy) ? supposed_->at(query.policy) : model::AlertAnswer();
    const auto found = entries_.find(query.policy);
    if (found == entries_.end() || found->second.matchers != query.matchers || found->second.until <= now)
      return std::nullopt;
    return found->second.answer;
  }

  /// Returns when it should be called again.
  std::optional<model::Instant> forgetOld(model::Instant now) {
    if (now >= nextSweep_) {
      changed_ |= std::erase_if(entries_, [&](const auto& entry) { return entry.second.until <= now; }) > 0;
      nextSweep_ = now + kAlertAnswerLife;
    }
    return entries_.empty() ? std::nullopt : std::optional(nextSweep_);
  }

  bool takeChanged() { return std::exchange(changed_, false); }

  /// As many as the Lease has room for. That of the flags comes first.
  Holds toStore() const {
    constexpr std::size_t kMostStored = 100;
    Holds holds;
    for (const auto& [policy, entry] : entries_) {
      if (entry.answer != model::AlertAnswer() && holds.size() < kMostStored) holds[policy] = entry.answer;
    }
    return holds;
  }

 private:
  struct Entry {
    std::vector<std::string> matchers;
    model::AlertAnswer answer;
    model::Instant until;
  };

  ChangeLog& changes_;
  std::map<std::string, Entry> entries_;
  std::optional<Holds> supposed_;
  model::Instant nextSweep_;
  bool changed_ = false;
};

}  // namespace draino::drain
