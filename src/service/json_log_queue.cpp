#include "json_log_queue.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <string>
#include <utility>

namespace draino::service {
namespace {

constexpr std::size_t kMostWaitingLogBytes = std::size_t{1} << 20;
constexpr auto kLogExitPatience = std::chrono::seconds(1);

void writeToStandardError(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd output{STDERR_FILENO, POLLOUT, 0};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace

struct LogQueue::Shared {
  void writeUntilClosed() {
    std::unique_lock lock(mutex);
    while (!closed || !waiting.empty()) {
      changed.wait(lock, [this] { return closed || !waiting.empty(); });
      const std::string text = std::exchange(waiting, {});
      lock.unlock();
      writeToStandardError(text);
      lock.lock();
    }
    ended = true;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::string waiting;
  bool closed = false;
  bool ended = false;
};

LogQueue::LogQueue() : shared_(std::make_shared<Shared>()) {
  // The thread inherits this mask, and so takes no signal that is meant for another.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  writer_ = std::thread([shared = shared_] { shared->writeUntilClosed(); });
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

LogQueue::~LogQueue() {
  std::unique_lock lock(shared_->mutex);
  shared_->closed = true;
  shared_->changed.notify_all();
  const bool ended = shared_->changed.wait_for(lock, kLogExitPatience, [this] { return shared_->ended; });
  lock.unlock();
  ended ? writer_.join() : writer_.detach();
}

bool LogQueue::push(std::string_view line) {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->waiting.size() >= kMostWaitingLogBytes) return false;
  shared_->waiting += line;
  shared_->changed.notify_all();
  return true;
}

}  // namespace draino::service
