#include "tls.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <cstdlib>

#include "draino/model/text.hpp"

namespace draino::http {
namespace {

using Certificates = std::vector<std::shared_ptr<X509>>;

std::shared_ptr<BIO> readerOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// Without this, OpenSSL would ask on the terminal.
int noPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*unused*/) {
  return -1;
}

/// Empty if there is none, or if one is damaged.
Certificates parseCertificates(const std::string& pem) {
  const auto reader = readerOf(pem);
  Certificates certificates;
  while (X509* certificate = PEM_read_bio_X509(reader.get(), nullptr, noPassword, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) certificates.clear();
  ERR_clear_error();
  return certificates;
}

bool isIpAddress(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

std::string explainRefusal(int error, const std::string& serverName) {
  switch (error) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format("the server's certificate is not valid for {}; check the address or set tls-server-name",
                         model::printable(serverName));
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
      return "the server's certificate is signed by an unknown authority; check certificate-authority";
    default: return fmt::format("the server's certificate is not trusted: {}", X509_verify_cert_error_string(error));
  }
}

int verifyServer(X509_STORE_CTX* verification, void* argument) {
  auto& hooks = *static_cast<TlsHooks*>(argument);
  const std::string& name = hooks.settings.trust.serverName;
  X509_VERIFY_PARAM* parameters = X509_STORE_CTX_get0_param(verification);
  X509_VERIFY_PARAM_set_hostflags(parameters,
                                  X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const int named = isIpAddress(name) ? X509_VERIFY_PARAM_set1_ip_asc(parameters, name.c_str())
                                      : X509_VERIFY_PARAM_set1_host(parameters, name.data(), name.size());
  if (named == 1 && X509_verify_cert(verification) == 1) return 1;
  const int error = named == 1 ? X509_STORE_CTX_get_error(verification) : X509_V_ERR_HOSTNAME_MISMATCH;
  hooks.refusal = explainRefusal(error, name);
  return 0;
}

void addSystemRoots(X509_STORE* roots) {
  X509_STORE_set_default_paths(roots);
  if (std::getenv("SSL_CERT_FILE") != nullptr || std::getenv("SSL_CERT_DIR") != nullptr) return;
  if (access(X509_get_default_cert_file(), R_OK) == 0) return;
  // An OpenSSL that is linked in knows only the paths of the distribution that built it.
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (X509_STORE_load_file(roots, bundle) == 1) break;
  }
  ERR_clear_error();
}

bool presentIdentity(SSL_CTX* context, const Identity& identity) {
  if (!identity.key) return true;
  bool accepted = SSL_CTX_use_certificate(context, identity.chain.front().get()) == 1 &&
                  SSL_CTX_use_PrivateKey(context, identity.key.get()) == 1;
  for (std::size_t i = 1; accepted && i < identity.chain.size(); ++i) {
    accepted = SSL_CTX_add1_chain_cert(context, identity.chain[i].get()) == 1;
  }
  return accepted;
}

}  // namespace

model::Result<std::shared_ptr<X509_STORE>> loadRoots(const std::string& pem) {
  std::shared_ptr<X509_STORE> roots(X509_STORE_new(), X509_STORE_free);
  // As in kubectl, the authority may be an intermediate one.
  X509_STORE_set_flags(roots.get(), X509_V_FLAG_PARTIAL_CHAIN);
  if (pem.empty()) {
    addSystemRoots(roots.get());
    return roots;
  }
  const Certificates authorities = parseCertificates(pem);
  if (authorities.empty()) return model::Error{"the certificate authority is not a valid PEM certificate"};
  for (const auto& authority : authorities) X509_STORE_add_cert(roots.get(), authority.get());
  return roots;
}

model::Result<Trust> loadTrust(const kubeconfig::Connection& connection) {
  Trust trust{.serverName = connection.tlsServerName.empty() ? connection.server.host : connection.tlsServerName};
  if (!connection.server.tls || connection.insecureSkipTlsVerify) return trust;
  auto roots = loadRoots(connection.certificateAuthority);
  if (!roots) return roots.error();
  trust.roots = std::move(*roots);
  return trust;
}

model::Result<Identity> loadIdentity(const kubeconfig::ClientCertificate& pem) {
  Identity identity;
  if (pem.chain.empty() && pem.key.empty()) return identity;
  identity.chain = parseCertificates(pem.chain);
  if (identity.chain.empty()) return model::Error{"the client certificate is not a valid PEM certificate"};
  identity.key = {PEM_read_bio_PrivateKey(readerOf(pem.key).get(), nullptr, noPassword, nullptr), EVP_PKEY_free};
  const bool matches = identity.key && X509_check_private_key(identity.chain.front().get(), identity.key.get()) == 1;
  ERR_clear_error();
  if (!identity.key) return model::Error{"the client key is not an unencrypted PEM private key"};
  if (!matches) return model::Error{"the client key does not belong to the client certificate"};
  return identity;
}

bool TlsHooks::install(SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  if (settings.trust.roots) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set1_cert_store(context, settings.trust.roots.get());
    SSL_CTX_set_cert_verify_callback(context, verifyServer, this);
  }
  if (presentIdentity(context, settings.identity)) return true;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  refusal = fmt::format("the client certificate is unusable: {}", reason != nullptr ? reason : "unknown cause");
  return false;
}

void TlsHooks::announceServerName(SSL* connection) const {
  const std::string& name = settings.trust.serverName;
  if (!isIpAddress(name)) SSL_set_tlsext_host_name(connection, name.c_str());
}

}  // namespace draino::http
