#include "credential_cache.hpp"

#include <utility>

#include "io_thread.hpp"

namespace draino::http {

void CredentialCache::get(Waiter waiter) {
  if (current_ && std::chrono::steady_clock::now() < current_->staleAt) return waiter(current_);
  waiters_.push_back(std::move(waiter));
  if (waiters_.size() > 1) return;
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
  current_ = fetched ? std::make_shared<const Credential>(*fetched) : nullptr;
  const auto outcome = fetched ? model::Result<Shared>(current_) : model::Result<Shared>(fetched.error());
  for (const auto& waiter : std::exchange(waiters_, {})) waiter(outcome);
}

}  // namespace draino::http
