// One connection to the API server.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "draino/kube/transport.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"
#include "tls.hpp"

namespace draino::http {

/// What all channels to one server have in common.
struct Route {
  kubeconfig::Address server;
  std::optional<kubeconfig::Address> proxy;
  std::size_t maxChunkBytes = 0;
  bool disableCompression = false;
};

/// One connection, opened on demand, that carries one request at a time. For the I/O thread only.
class Channel {
 public:
  virtual ~Channel() = default;
  /// Calls `end` exactly once, after cancel() too. The next request may start once a reply is complete.
  virtual void start(const kube::HttpRequest& request, const std::string& token, kube::HttpReceiver receiver) = 0;
  virtual void resume() = 0;
  /// Closes the connection. Only `end` is called from then on.
  virtual void cancel() = 0;
};

std::shared_ptr<Channel> openChannel(const Route& route, const TlsSettings& tls);

}  // namespace draino::http
