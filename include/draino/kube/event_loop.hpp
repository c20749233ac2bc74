// Runs tasks on a real thread, by the real clock.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "draino/kube/executor.hpp"

namespace draino::kube {

/// The real executor. It sleeps until a task is posted or due.
class EventLoop final : public Executor {
 public:
  /// Runs tasks on the calling thread until stop(). Tasks that are left stay queued for the next run().
  void run();
  /// Safe from any thread. Ends run() after the current task; if it is not running, ends the next one at once.
  void stop();
  /// Safe from any thread. How long the current task has been running: zero when idle, and growing when stuck.
  model::Duration busyFor() const;

  model::Moment now() const override;
  void post(Task task) override;
  TimerId schedule(model::Instant due, Task task) override;
  void cancel(TimerId timer) override;

 private:
  /// Waits for the next task. Empty once stopped.
  Task take();
  Task takeTimer();

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::pair<model::Instant, Task>> posted_;
  std::optional<model::Instant> busySince_;
  bool stopping_ = false;

  // Only the loop's own thread touches the timers.
  std::map<std::pair<model::Instant, TimerId>, Task> timers_;
  std::unordered_map<TimerId, model::Instant> dueTimes_;
  TimerId lastTimer_ = 0;
};

}  // namespace draino::kube
