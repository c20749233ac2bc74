// Notices when the main loop is stuck.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "draino/kube/executor.hpp"

namespace draino::kube {

/// Well above the longest honest task, which is taking in the first list of a very large cluster.
inline constexpr model::Duration kStuckAfter = std::chrono::seconds(10);
/// A longer gap between two ticks, by either clock, means that the process did not run.
inline constexpr model::Duration kPausedAfter = std::chrono::seconds(3);

/// Ticks each second on an executor that is never busy, and so tells a process that was paused from a thread that is
/// stuck. Make and destroy it while that executor is not running; the questions are safe from any thread.
class Watchdog {
 public:
  /// `post` hands a task to the thread to be watched. `resumed`, unless empty, is called on `ticker` after a pause.
  Watchdog(Executor& ticker, std::function<void(Executor::Task)> post, Executor::Task resumed = {});

  /// Whether a task has waited kStuckAfter for the watched thread, pauses of the whole process aside.
  bool stuck() const;
  /// How many pauses there have been. One counts from the moment that the process wakes, even before the next tick.
  std::uint64_t pauses() const;

 private:
  void tick();
  bool overdue(model::Moment now) const;

  Executor& ticker_;
  std::function<void(Executor::Task)> post_;
  Executor::Task resumed_;
  /// For how many ticks the task has waited. It is shared with the task, which may outlive this object.
  std::shared_ptr<std::atomic<int>> waited_ = std::make_shared<std::atomic<int>>(0);
  mutable std::mutex mutex_;
  model::Moment tickedAt_;
  std::uint64_t pauses_ = 0;
  Timer timer_;
};

}  // namespace draino::kube
