#include "io_thread.hpp"

#include <openssl/ssl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

// Boost 1.74 needs <utility> first.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace draino::http {
namespace {

std::mutex claimsMutex;
std::condition_variable claimReleased;
int claims = 0;
std::thread ioThread;

// The thread must not be inside OpenSSL while exit cleans that up.
void stopIoThread(int status, void* /*unused*/) {
  std::unique_lock lock(claimsMutex);
  if (!claimReleased.wait_for(lock, std::chrono::seconds(1), [] { return claims == 0; })) {
    std::fflush(nullptr);
    _exit(status);
  }
  lock.unlock();
  IoThread::context().stop();
  ioThread.join();
}

// Exit undoes these in reverse: wait for the claims, stop the thread, clean up OpenSSL.
void startIoThread() {
  std::signal(SIGPIPE, SIG_IGN);
  OPENSSL_init_ssl(OPENSSL_INIT_LOAD_SSL_STRINGS, nullptr);

  // The thread inherits this mask, and so leaves signals to the program's own threads.
  sigset_t stopSignals;
  sigset_t previous;
  sigemptyset(&stopSignals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stopSignals, signal);
  pthread_sigmask(SIG_BLOCK, &stopSignals, &previous);
  ioThread = std::thread([&context = IoThread::context()] {
    const auto untilStopped = boost::asio::make_work_guard(context);
    context.run();
  });
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);

  on_exit(stopIoThread, nullptr);
}

}  // namespace

IoThread::IoThread() {
  static std::once_flag started;
  std::call_once(started, startIoThread);
  const std::lock_guard lock(claimsMutex);
  ++claims;
}

IoThread::~IoThread() {
  const std::lock_guard lock(claimsMutex);
  --claims;
  claimReleased.notify_all();
}

void IoThread::post(std::function<void()> work) {
  boost::asio::post(context(), std::move(work));
}

void IoThread::postAfter(std::chrono::milliseconds wait, std::function<void()> work) {
  const auto timer = std::make_shared<boost::asio::steady_timer>(context(), wait);
  timer->async_wait([timer, work = std::move(work)](const boost::system::error_code&) { work(); });
}

boost::asio::io_context& IoThread::context() {
  // Never destroyed, since that would wait for a slow name lookup.
  static auto* const context = new boost::asio::io_context(1);
  return *context;
}

}  // namespace draino::http
