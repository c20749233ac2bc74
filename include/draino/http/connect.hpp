#pragma once

#include <chrono>
#include <memory>

#include "draino/kube/transport.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::http {

struct Options {
  /// How long a token read from a file is used before the file is read again.
  model::Duration tokenFilePeriod = std::chrono::minutes(1);
  /// How long an exec plugin may run.
  model::Duration pluginTimeLimit = std::chrono::minutes(1);
};

/// A transport to the server. Checks the certificates and keys, but opens no connection and runs no plugin before the
/// first request. Makes the process ignore SIGPIPE. Exchanges may outlive the transport.
model::Result<std::unique_ptr<kube::Transport>> connect(kubeconfig::Connection connection, Options options = {});

}  // namespace draino::http
