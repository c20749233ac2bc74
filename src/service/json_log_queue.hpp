// Keeps a slow reader of the log from blocking the service.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <thread>

namespace draino::service {

/// Text on its way to standard error. A thread of its own does the writing, so that a reader who stops reading holds
/// up nobody else. spdlog's own asynchronous logger would wait for such a reader at exit.
class LogQueue {
 public:
  LogQueue();
  /// Waits up to a second for the rest to be written.
  ~LogQueue();

  /// Safe from any thread. False, and the line is dropped, if 1 MiB is waiting already.
  bool push(std::string_view line);

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  std::thread writer_;
};

}  // namespace draino::service
