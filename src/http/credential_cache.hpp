#pragma once

#include <functional>
#include <list>
#include <memory>
#include <thread>

#include "credential.hpp"

namespace draino::http {

/// Keeps a credential until it is stale or rejected, and then gets one new one for all who wait. For the I/O thread
/// only; the source runs on a thread of its own.
class CredentialCache : public std::enable_shared_from_this<CredentialCache> {
 public:
  using Shared = std::shared_ptr<const Credential>;
  using Waiter = std::function<void(const model::Result<Shared>&)>;

  explicit CredentialCache(Credential fixed) : current_(std::make_shared<const Credential>(std::move(fixed))) {}
  explicit CredentialCache(CredentialSource source) : source_(std::move(source)) {}

  /// Calls the waiter once, perhaps before it returns.
  void get(Waiter waiter);
  /// Notes that the server refused this credential. False if there will never be another.
  bool reject(const Shared& credential);

 private:
  void settle(const model::Result<Credential>& fetched);

  CredentialSource source_;
  Shared current_;
  std::list<Waiter> waiters_;
  /// Last, so that it is stopped before what it uses goes.
  std::jthread fetcher_;
};

}  // namespace draino::http
