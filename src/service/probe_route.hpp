#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "probe_server.hpp"

namespace draino::service {

/// Makes one path's pages, one at a time, on a thread of its own, so that a slow page holds up no other path.
class ProbeRoute {
 public:
  /// `made` is called on that thread when a page can be collected.
  ProbeRoute(std::function<Page()> make, std::function<void()> made)
      : make_(std::move(make)), made_(std::move(made)), thread_([this](const std::stop_token& stop) { work(stop); }) {}

  /// False if the page before is not collected yet.
  bool order() {
    const std::lock_guard lock(mutex_);
    if (ordered_ || page_) return false;
    ordered_ = true;
    changed_.notify_one();
    return true;
  }

  std::optional<Page> collect() {
    const std::lock_guard lock(mutex_);
    return std::exchange(page_, std::nullopt);
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return ordered_; })) {
      lock.unlock();
      Page page = makeOrFail();
      lock.lock();
      page_ = std::move(page);
      ordered_ = false;
      made_();
    }
  }

  Page makeOrFail() const {
    try {
      return make_();
    } catch (const std::exception&) {
      return {500, "the page could not be made\n"};
    }
  }

  std::function<Page()> make_;
  std::function<void()> made_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool ordered_ = false;
  std::optional<Page> page_;
  /// Last, so that it is stopped before what it uses goes.
  std::jthread thread_;
};

}  // namespace draino::service
