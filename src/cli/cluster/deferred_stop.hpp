// Puts off SIGINT, SIGTERM and SIGHUP, so that a command can first undo what it has begun.
#pragma once

#include <csignal>
#include <utility>
#include <vector>

namespace draino::cli {

/// The signal ends the process when this is destroyed, or after a few seconds. Only one may exist at a time.
class DeferredStop {
 public:
  DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
  ~DeferredStop();

  static bool isWanted();

 private:
  void handle(int signal, void (*handler)(int));

  std::vector<std::pair<int, struct sigaction>> replaced_;
};

}  // namespace draino::cli
