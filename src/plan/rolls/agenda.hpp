// The clock of a run in simulated time, and what is yet to happen in it.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "draino/model/time.hpp"

namespace draino::plan {

class Agenda {
 public:
  /// Each event is moved to the nearest multiple of `tick`.
  Agenda(model::Moment start, model::Duration tick) : start_(start.steady), tick_(tick), now_(start) {}

  model::Moment now() const { return now_; }
  void after(model::Duration wait, std::function<void()> event) {
    const model::Instant time = start_ + (now_.steady - start_ + wait + tick_ / 2) / tick_ * tick_;
    events_.emplace(std::max(time, now_.steady), std::move(event));
  }
  std::optional<model::Instant> next() const {
    return events_.empty() ? std::nullopt : std::optional(events_.begin()->first);
  }

  void moveTo(model::Instant time) { now_ = now_ + std::max(time - now_.steady, model::Duration::zero()); }
  /// Those of one time happen in the order in which they were added.
  void runDue() {
    while (!events_.empty() && events_.begin()->first <= now_.steady) events_.extract(events_.begin()).mapped()();
  }

 private:
  model::Instant start_;
  model::Duration tick_;
  model::Moment now_;
  std::multimap<model::Instant, std::function<void()>> events_;
};

}  // namespace draino::plan
