// Carries one HTTP request from start to end.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "channel_pool.hpp"
#include "credential_cache.hpp"
#include "draino/kube/transport.hpp"
#include "io_thread.hpp"
#include "tls_files.hpp"

namespace draino::http {

/// What a transport shares with its calls. For the I/O thread only.
struct Endpoint {
  IoThread claim;
  ChannelPool channels;
  TlsFiles tls;
  std::shared_ptr<CredentialCache> credentials;

  Endpoint(Route route, TlsFiles files, std::shared_ptr<CredentialCache> cache)
      : channels(std::move(route)), tls(std::move(files)), credentials(std::move(cache)) {}
};

/// One request, from getting its credential to its end. Except for silence(), for the I/O thread only.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(std::shared_ptr<Endpoint> endpoint, kube::HttpRequest request, kube::HttpReceiver receiver);

  void start();
  void resume();
  void cancel();
  /// Waits for a running callback, and drops the receiver.
  void silence();

 private:
  void send(const model::Result<CredentialCache::Shared>& credential);
  void onHead(kube::HttpHead head);
  bool onData(std::string_view bytes);
  void onEnd(kube::HttpEnd end);
  bool silenced();
  /// After a 401. False if there is nothing else to try.
  bool renewCredential();

  std::shared_ptr<Endpoint> endpoint_;
  kube::HttpRequest request_;
  CredentialCache::Shared credential_;
  Identity presented_;
  ChannelPool::Loan loan_;
  bool repeated_ = false;
  /// The reply under way is a 401 that the receiver will not see.
  bool discarding_ = false;

  std::mutex receiverMutex_;
  std::optional<kube::HttpReceiver> receiver_;
};

}  // namespace draino::http
