#include "draino/kube/watchdog.hpp"

namespace draino::kube {
namespace {

constexpr model::Duration kWatchdogTick = std::chrono::seconds(1);

}  // namespace

Watchdog::Watchdog(Executor& ticker, std::function<void(Executor::Task)> post, Executor::Task resumed)
    : ticker_(ticker), post_(std::move(post)), resumed_(std::move(resumed)), tickedAt_(ticker.now()), timer_(ticker) {
  timer_.after(kWatchdogTick, [this] { tick(); });
}

bool Watchdog::stuck() const {
  return *waited_ > kStuckAfter / kWatchdogTick;
}

std::uint64_t Watchdog::pauses() const {
  const std::lock_guard lock(mutex_);
  return pauses_ + (overdue(ticker_.now()) ? 1 : 0);
}

// The steady clock stands still while a machine is suspended.
bool Watchdog::overdue(model::Moment now) const {
  return now.steady - tickedAt_.steady > kPausedAfter || now.wall - tickedAt_.wall > kPausedAfter;
}

void Watchdog::tick() {
  std::unique_lock lock(mutex_);
  const model::Moment now = ticker_.now();
  const bool paused = overdue(now);
  if (paused) ++pauses_;
  tickedAt_ = now;
  lock.unlock();

  if ((*waited_)++ == 0) post_([waited = waited_] { *waited = 0; });
  timer_.after(kWatchdogTick, [this] { tick(); });
  if (paused && resumed_) resumed_();
}

}  // namespace draino::kube
