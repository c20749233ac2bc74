// The thread on which all HTTP work is done.
#pragma once

#include <chrono>
#include <functional>

namespace boost::asio {
class io_context;
}

namespace draino::http {

/// A claim on the one thread that serves every transport and owns all of their state. At exit, the process waits up to
/// a second for the claims to go.
class IoThread {
 public:
  IoThread();
  ~IoThread();
  IoThread(const IoThread&) = delete;
  IoThread& operator=(const IoThread&) = delete;

  /// Safe from any thread. Never runs the work before it returns on the calling thread.
  static void post(std::function<void()> work);
  static void postAfter(std::chrono::milliseconds wait, std::function<void()> work);
  static boost::asio::io_context& context();
};

}  // namespace draino::http
