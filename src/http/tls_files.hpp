// Reloads certificates when their files change.
#pragma once

#include <chrono>
#include <string>

#include "draino/model/time.hpp"
#include "tls.hpp"

namespace draino::http {

/// The certificate authority and the client certificate, kept up with their files. While a file is missing, damaged or
/// half replaced, what was last good stands. For the I/O thread only.
class TlsFiles {
 public:
  /// `loaded` is what the connection's own texts gave.
  TlsFiles(const kubeconfig::Connection& connection, TlsSettings loaded, model::Duration period);

  /// Reads the files first, if the period has passed or they are in doubt.
  const TlsSettings& current();
  /// A request has failed, perhaps because a certificate was replaced.
  void doubt() { readAt_ = {}; }

 private:
  void rereadAuthority();
  void rereadIdentity();

  kubeconfig::PemFiles files_;
  /// As last read, good or not.
  std::string authority_;
  kubeconfig::ClientCertificate certificate_;
  TlsSettings settings_;
  model::Duration period_;
  std::chrono::steady_clock::time_point readAt_;
};

}  // namespace draino::http
