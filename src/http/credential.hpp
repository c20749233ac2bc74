// Gets credentials from a token file or an exec plugin.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>

#include "draino/http/connect.hpp"
#include "tls.hpp"

namespace draino::http {

struct Credential {
  std::string token;
  /// A plugin's, which takes the place of the kubeconfig's.
  Identity identity;
  std::chrono::steady_clock::time_point staleAt = std::chrono::steady_clock::time_point::max();
};

/// Gets a fresh credential, and may block until `stop`. Called by one thread at a time.
using CredentialSource = std::function<model::Result<Credential>(const std::stop_token& stop)>;

/// Reads the file for a token. While the file is unreadable, the last token stands.
CredentialSource tokenFileSource(std::string path, model::Duration period, std::string lastToken);

CredentialSource pluginSource(kubeconfig::ExecPlugin plugin, model::Duration timeLimit);

}  // namespace draino::http
