// The thread on which all HTTP work is done.
#pragma once

#include <chrono>
#include <functional>

namespace draino::http {

/// A claim on the one thread that runs cpprestsdk and owns all of this module's state. One thread, because cpprestsdk
/// closes and reads a socket without a strand. At exit, the process waits up to a second for the claims to go.
class IoThread {
 public:
  IoThread();
  ~IoThread();
  IoThread(const IoThread&) = delete;
  IoThread& operator=(const IoThread&) = delete;

  /// Safe from any thread. Never runs the work before it returns on the calling thread.
  static void post(std::function<void()> work);
  static void postAfter(std::chrono::milliseconds wait, std::function<void()> work);
  static bool isCurrent();
};

}  // namespace draino::http
