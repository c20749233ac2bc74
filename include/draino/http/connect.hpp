// Makes the real transport to an API server.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>

#include "draino/kube/transport.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::http {

struct Options {
  /// How long a token, certificate or key read from a file is used before the file is read again.
  model::Duration filePeriod = std::chrono::minutes(1);
  /// How long an exec plugin may run.
  model::Duration pluginTimeLimit = std::chrono::minutes(1);
  /// How long after its start requests still wait for it. Then they fail, and name it, while it runs on. Zero means
  /// 10 s, or 30 s at a terminal, where a person may be logging in.
  model::Duration pluginPatience{};
  /// A reply's head, or one of its chunks, that is larger ends the exchange.
  std::size_t maxChunkBytes = std::size_t{128} << 20;
};

/// A transport to the server. Checks the certificates and keys, but opens no connection and runs no plugin before the
/// first request. Makes the process ignore SIGPIPE. Exchanges may outlive the transport. All callbacks run on one
/// thread. A request that gets 401 is sent once more, if the credential comes from a file or a plugin.
model::Result<std::unique_ptr<kube::Transport>> connect(kubeconfig::Connection connection, Options options = {});

}  // namespace draino::http
