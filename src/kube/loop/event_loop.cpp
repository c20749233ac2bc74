#include "draino/kube/event_loop.hpp"

namespace draino::kube {
namespace {

model::Instant steadyNow() {
  return std::chrono::floor<model::Duration>(std::chrono::steady_clock::now());
}

}  // namespace

void EventLoop::run() {
  while (const Task task = take()) task();
}

void EventLoop::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  wake_.notify_one();
}

model::Duration EventLoop::busyFor() const {
  const std::lock_guard lock(mutex_);
  return busySince_ ? steadyNow() - *busySince_ : model::Duration::zero();
}

model::Moment EventLoop::now() const {
  return {steadyNow(), std::chrono::floor<model::Duration>(std::chrono::system_clock::now())};
}

void EventLoop::post(Task task) {
  const std::lock_guard lock(mutex_);
  posted_.emplace_back(steadyNow(), std::move(task));
  wake_.notify_one();
}

Executor::TimerId EventLoop::schedule(model::Instant due, Task task) {
  timers_.emplace(std::pair(due, ++lastTimer_), std::move(task));
  dueTimes_.emplace(lastTimer_, due);
  return lastTimer_;
}

void EventLoop::cancel(TimerId timer) {
  if (const auto due = dueTimes_.extract(timer)) timers_.erase({due.mapped(), timer});
}

Executor::Task EventLoop::take() {
  std::unique_lock lock(mutex_);
  busySince_.reset();
  while (!std::exchange(stopping_, false)) {
    const model::Instant current = steadyNow();
    const model::Instant due = timers_.empty() ? model::Instant::max() : timers_.begin()->first.first;
    // Whichever has waited longer goes first, so that a flood of posted tasks cannot starve the timers.
    if (!posted_.empty() && posted_.front().first <= due) {
      busySince_ = current;
      Task task = std::move(posted_.front().second);
      posted_.pop_front();
      return task;
    }
    if (due <= current) {
      busySince_ = current;
      return takeTimer();
    }
    // A far deadline would overflow the clock's nanoseconds.
    wake_.wait_until(lock, std::min<model::Instant>(due, current + std::chrono::hours(24)));
  }
  return {};
}

Executor::Task EventLoop::takeTimer() {
  auto timer = timers_.extract(timers_.begin());
  dueTimes_.erase(timer.key().second);
  return std::move(timer.mapped());
}

}  // namespace draino::kube
