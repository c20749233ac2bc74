#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "draino/http/connect.hpp"
#include "tls.hpp"

namespace draino::http {

struct Credential {
  std::string token;
  /// Never null. The same pointer for as long as open connections can be reused.
  std::shared_ptr<const Identity> identity;
  std::chrono::steady_clock::time_point staleAt = std::chrono::steady_clock::time_point::max();
};

/// Gets a fresh credential, and may block until `stop`. Called by one thread at a time.
using CredentialSource = std::function<model::Result<Credential>(const std::stop_token& stop)>;

/// Reads the file for a token to go with `fixed`. While the file is unreadable, the last token stands.
CredentialSource tokenFileSource(std::string path, model::Duration period, Credential fixed);

/// Runs the plugin. `fixed` supplies the client certificate if the plugin does not.
CredentialSource pluginSource(kubeconfig::ExecPlugin plugin, model::Duration timeLimit, Credential fixed);

}  // namespace draino::http
