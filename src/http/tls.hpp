// Loads certificates, and sets up TLS for a connection.
#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <vector>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/result.hpp"

namespace draino::http {

/// Which server to believe.
struct Trust {
  /// Null if the server is not verified.
  std::shared_ptr<X509_STORE> roots;
  std::string serverName;

  bool operator==(const Trust&) const = default;
};

/// A client certificate, leaf first, and its key. Both are empty for none.
struct Identity {
  std::vector<std::shared_ptr<X509>> chain;
  std::shared_ptr<EVP_PKEY> key;

  bool operator==(const Identity&) const = default;
};

/// Both compare by address: equal if they came from one reading.
struct TlsSettings {
  Trust trust;
  Identity identity;

  bool operator==(const TlsSettings&) const = default;
};

/// The system's, if `pem` is empty.
model::Result<std::shared_ptr<X509_STORE>> loadRoots(const std::string& pem);
model::Result<Trust> loadTrust(const kubeconfig::Connection& connection);
model::Result<Identity> loadIdentity(const kubeconfig::ClientCertificate& pem);

/// Puts the settings in force for one connection, which it must outlive.
struct TlsHooks {
  TlsSettings settings;
  /// Why the settings, or the server's certificate, were refused.
  std::string refusal;

  /// False if OpenSSL refuses the settings.
  bool install(SSL_CTX* context);
  void announceServerName(SSL* connection) const;
};

}  // namespace draino::http
