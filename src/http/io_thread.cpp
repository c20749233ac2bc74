#include "io_thread.hpp"

#include <openssl/ssl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

// Boost 1.74 needs <utility> first.
#include <pplx/threadpool.h>

namespace draino::http {
namespace {

std::mutex claimsMutex;
std::condition_variable claimReleased;
int claims = 0;
thread_local bool onIoThread = false;

// cpprestsdk's static destructors would wait for a slow name lookup, or tear down tasks that are still in use.
void awaitClaims(int status, void* /*unused*/) {
  std::unique_lock lock(claimsMutex);
  if (!claimReleased.wait_for(lock, std::chrono::seconds(1), [] { return claims == 0; })) {
    std::fflush(nullptr);
    _exit(status);
  }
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
  crossplat::threadpool::initialize_with_threads(1);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  IoThread::post([] { onIoThread = true; });

  on_exit(awaitClaims, nullptr);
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
  boost::asio::post(crossplat::threadpool::shared_instance().service(), std::move(work));
}

void IoThread::postAfter(std::chrono::milliseconds wait, std::function<void()> work) {
  const auto timer =
      std::make_shared<boost::asio::steady_timer>(crossplat::threadpool::shared_instance().service(), wait);
  timer->async_wait([timer, work = std::move(work)](const boost::system::error_code&) { work(); });
}

bool IoThread::isCurrent() {
  return onIoThread;
}

}  // namespace draino::http
