#include "tls_files.hpp"

#include <utility>

namespace draino::http {

TlsFiles::TlsFiles(const kubeconfig::Connection& connection, TlsSettings loaded, model::Duration period)
    : files_(connection.pemFiles),
      authority_(connection.certificateAuthority),
      certificate_(connection.clientCertificate),
      settings_(std::move(loaded)),
      period_(period),
      readAt_(std::chrono::steady_clock::now() + period) {}

const TlsSettings& TlsFiles::current() {
  if (const auto now = std::chrono::steady_clock::now(); now >= readAt_) {
    readAt_ = now + period_;
    rereadAuthority();
    rereadIdentity();
  }
  return settings_;
}

void TlsFiles::rereadAuthority() {
  auto text = kubeconfig::rereadText(files_.certificateAuthority);
  if (!text || *text == authority_) return;
  authority_ = std::move(*text);
  if (auto roots = loadRoots(authority_)) settings_.trust.roots = std::move(*roots);
}

void TlsFiles::rereadIdentity() {
  kubeconfig::ClientCertificate pem{kubeconfig::rereadText(files_.clientCertificate).value_or(certificate_.chain),
                                    kubeconfig::rereadText(files_.clientKey).value_or(certificate_.key)};
  if (pem == certificate_) return;
  certificate_ = std::move(pem);
  if (auto identity = loadIdentity(certificate_)) settings_.identity = std::move(*identity);
}

}  // namespace draino::http
