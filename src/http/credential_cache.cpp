#include "credential_cache.hpp"

#include <utility>

#include "io_thread.hpp"

namespace draino::http {

void CredentialCache::get(Waiter waiter) {
  if (current_ && std::chrono::steady_clock::now() < current_->staleAt) return waiter(current_);
  if (overdue_) return waiter(patience_.error);
  waiters_.push_back(std::move(waiter));
  if (!fetcher_.joinable()) fetch();
}

void CredentialCache::fetch() {
  IoThread::postAfter(patience_.length, [weak = weak_from_this(), ended = fetchesEnded_] {
    const auto self = weak.lock();
    if (!self || self->fetchesEnded_ != ended) return;
    self->overdue_ = true;
    self->tellWaiters(self->patience_.error);
  });
  fetcher_ = std::jthread([this, weak = weak_from_this()](const std::stop_token& stop) {
    IoThread::post([weak, fetched = source_(stop)] {
      if (const auto self = weak.lock()) self->settle(fetched);
    });
  });
}

bool CredentialCache::reject(const Shared& credential) {
  if (!source_) return false;
  if (credential == current_) current_.reset();
  return true;
}

void CredentialCache::settle(const model::Result<Credential>& fetched) {
  fetcher_.join();
  ++fetchesEnded_;
  overdue_ = false;
  current_ = fetched ? std::make_shared<const Credential>(*fetched) : nullptr;
  tellWaiters(fetched ? model::Result<Shared>(current_) : model::Result<Shared>(fetched.error()));
}

void CredentialCache::tellWaiters(const model::Result<Shared>& outcome) {
  for (const auto& waiter : std::exchange(waiters_, {})) waiter(outcome);
}

}  // namespace draino::http
