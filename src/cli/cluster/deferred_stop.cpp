#include "cluster/deferred_stop.hpp"

#include <unistd.h>

#include <atomic>

namespace draino::cli {
namespace {

// The API server may be out of reach, and Ctrl-C must still work.
constexpr unsigned kMostSecondsToUndo = 3;

std::atomic<int> deferredSignal = 0;

void deferSignal(int signal) {
  if (deferredSignal.exchange(signal) == 0) alarm(kMostSecondsToUndo);
}

void deliverDeferredSignal(int alarmSignal) {
  kill(getpid(), deferredSignal == 0 ? alarmSignal : deferredSignal.load());
}

}  // namespace

DeferredStop::DeferredStop() {
  handle(SIGALRM, deliverDeferredSignal);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle(signal, deferSignal);
}

DeferredStop::~DeferredStop() {
  for (const auto& [signal, action] : replaced_) sigaction(signal, &action, nullptr);
  if (isWanted()) std::raise(deferredSignal);
}

bool DeferredStop::isWanted() {
  return deferredSignal != 0;
}

void DeferredStop::handle(int signal, void (*handler)(int)) {
  struct sigaction before {};
  sigaction(signal, nullptr, &before);
  if (before.sa_handler == SIG_IGN) return;  // As under nohup.
  struct sigaction once {};
  once.sa_handler = handler;
  once.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(signal, &once, nullptr);
  replaced_.emplace_back(signal, before);
}

}  // namespace draino::cli
