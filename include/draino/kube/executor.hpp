// The interface through which this module runs tasks and reads the time.
#pragma once

#include <cstdint>
#include <functional>

#include "draino/model/time.hpp"

namespace draino::kube {

/// Runs tasks one at a time, and tells the time. Everything in this module lives on one; the simulation brings its own.
class Executor {
 public:
  using Task = std::function<void()>;
  using TimerId = std::uint64_t;

  virtual ~Executor() = default;

  /// Safe from any thread.
  virtual model::Moment now() const = 0;
  /// Safe from any thread, and never blocks. Tasks run in the order posted.
  virtual void post(Task task) = 0;
  /// Only from the executor's own tasks, or before it runs.
  virtual TimerId schedule(model::Instant due, Task task) = 0;
  /// Likewise. Does nothing if the task has run.
  virtual void cancel(TimerId timer) = 0;
};

/// At most one scheduled task, which is cancelled when the timer is set again or destroyed.
class Timer {
 public:
  explicit Timer(Executor& executor) : executor_(executor) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void at(model::Instant due, Executor::Task task) {
    cancel();
    armed_ = true;
    id_ = executor_.schedule(due, [this, task = std::move(task)] {
      armed_ = false;
      task();
    });
  }
  void after(model::Duration wait, Executor::Task task) { at(executor_.now().steady + wait, std::move(task)); }
  void cancel() {
    if (armed_) executor_.cancel(id_);
    armed_ = false;
  }
  bool armed() const { return armed_; }

 private:
  Executor& executor_;
  Executor::TimerId id_ = 0;
  bool armed_ = false;
};

}  // namespace draino::kube
