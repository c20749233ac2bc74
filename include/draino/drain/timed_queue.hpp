// A queue ordered by time, and a limit on a rate.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "draino/model/time.hpp"

namespace draino::drain {

/// Keys that each fall due at one time. Those due together come out in the order scheduled.
class TimedQueue {
 public:
  /// Replaces the key's time; with none, cancels it.
  void schedule(const std::string& key, std::optional<model::Instant> due) {
    cancel(key);
    if (!due) return;
    const Position position{*due, ++sequence_};
    positions_.emplace(key, position);
    order_.emplace(position, key);
  }

  /// Schedules the key, unless it is due sooner.
  void hasten(const std::string& key, model::Instant due) {
    const auto found = positions_.find(key);
    if (found == positions_.end() || due < found->second.first) schedule(key, due);
  }

  void cancel(const std::string& key) {
    if (auto found = positions_.extract(key)) order_.erase(found.mapped());
  }

  std::optional<std::string> popDue(model::Instant now) {
    if (order_.empty() || order_.begin()->first.first > now) return std::nullopt;
    std::string key = std::move(order_.extract(order_.begin()).mapped());
    positions_.erase(key);
    return key;
  }

  std::optional<model::Instant> dueAt(const std::string& key) const {
    const auto found = positions_.find(key);
    return found == positions_.end() ? std::nullopt : std::optional(found->second.first);
  }

  std::optional<model::Instant> nextDue() const {
    return order_.empty() ? std::nullopt : std::optional(order_.begin()->first.first);
  }

 private:
  using Position = std::pair<model::Instant, std::uint64_t>;

  std::map<std::string, Position> positions_;
  std::map<Position, std::string> order_;
  std::uint64_t sequence_ = 0;
};

/// Allows `perSecond` takes a second, and saves up one second's worth. It starts full.
class RateLimit {
 public:
  explicit RateLimit(double perSecond) : perSecond_(perSecond), capacity_(std::max(1.0, perSecond)) {}

  bool take(model::Instant now) {
    tokens_ = std::min(capacity_, tokens_ + perSecond_ * static_cast<double>((now - filledAt_).count()) / 1000);
    filledAt_ = now;
    if (tokens_ < 1) return false;
    tokens_ -= 1;
    return true;
  }

  /// After a take that failed: when the next one will succeed.
  model::Instant nextAt() const {
    constexpr double kDay = 86'400'000;
    const double wait = std::clamp(std::ceil((1 - tokens_) * 1000 / perSecond_), 1.0, kDay);
    return filledAt_ + model::Duration(static_cast<model::Duration::rep>(wait));
  }

 private:
  double perSecond_;
  double capacity_;
  double tokens_ = capacity_;
  model::Instant filledAt_;
};

}  // namespace draino::drain
