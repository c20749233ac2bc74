#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "draino/kube/executor.hpp"

namespace draino::test {

/// An executor for one thread, whose time moves only when told to.
class VirtualExecutor final : public kube::Executor {
 public:
  /// 2026-01-01T00:00:00Z.
  static constexpr model::WallTime kStart{std::chrono::seconds(1767225600)};

  model::Moment now() const override { return now_; }
  void post(Task task) override { posted_.push_back(std::move(task)); }
  TimerId schedule(model::Instant due, Task task) override {
    timers_.emplace(std::pair(due, ++lastTimer_), std::move(task));
    dueTimes_.emplace(lastTimer_, due);
    return lastTimer_;
  }
  void cancel(TimerId timer) override {
    if (const auto due = dueTimes_.extract(timer)) timers_.erase({due.mapped(), timer});
  }

  /// Runs one task that is posted or due. False if there is none.
  bool step() {
    Task task;
    if (!posted_.empty()) {
      task = std::move(posted_.front());
      posted_.pop_front();
    } else if (!timers_.empty() && timers_.begin()->first.first <= now_.steady) {
      task = std::move(timers_.begin()->second);
      cancel(timers_.begin()->first.second);
    } else {
      return false;
    }
    task();
    return true;
  }
  /// Runs all that can run without time passing.
  void settle() {
    while (step()) {
    }
  }
  /// Lets time pass, and runs each task when it is due.
  void advance(model::Duration wait) {
    const model::Instant end = now_.steady + wait;
    for (settle(); now_.steady < end; settle()) skip(std::min(nextDue().value_or(end), end) - now_.steady);
  }
  /// Lets time pass and runs nothing, as for a frozen process.
  void skip(model::Duration wait) { now_ = now_ + wait; }
  void setWallClock(model::WallTime wall) { now_.wall = wall; }

  std::optional<model::Instant> nextDue() const {
    if (timers_.empty()) return std::nullopt;
    return timers_.begin()->first.first;
  }

 private:
  model::Moment now_{model::Instant(std::chrono::hours(1)), kStart};
  std::deque<Task> posted_;
  std::map<std::pair<model::Instant, TimerId>, Task> timers_;
  std::map<TimerId, model::Instant> dueTimes_;
  TimerId lastTimer_ = 0;
};

}  // namespace draino::test
