// Shares one credential among requests, and renews it.
#pragma once

#include <cstdint>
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

  /// How long after the source has started anyone waits for it, and what they are told from then until it ends.
  struct Patience {
    model::Duration length;
    model::Error error;
  };

  explicit CredentialCache(Credential fixed) : current_(std::make_shared<const Credential>(std::move(fixed))) {}
  CredentialCache(CredentialSource source, Patience patience)
      : source_(std::move(source)), patience_(std::move(patience)) {}

  /// Calls the waiter once, perhaps before it returns.
  void get(Waiter waiter);
  /// Notes that the server refused this credential. False if there will never be another.
  bool reject(const Shared& credential);

 private:
  void fetch();
  void settle(const model::Result<Credential>& fetched);
  void tellWaiters(const model::Result<Shared>& outcome);

  CredentialSource source_;
  Patience patience_;
  Shared current_;
  std::uint64_t fetchesEnded_ = 0;
  bool overdue_ = false;
  std::list<Waiter> waiters_;
  /// Last, so that it is stopped before what it uses goes.
  std::jthread fetcher_;
};

}  // namespace draino::http
