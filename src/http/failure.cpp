#include "failure.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cerrno>
#include <system_error>

namespace draino::http {
namespace {

// Asio's numbers, which collide with errno's.
constexpr int kStreamTruncated = 1;
constexpr int kEndOfFile = 2;

std::string explainTlsError(unsigned long error) {
  if (ERR_GET_REASON(error) == SSL_R_WRONG_VERSION_NUMBER) return "the server does not speak TLS";
  const char* reason = ERR_reason_error_string(error);
  return fmt::format("TLS failed: {}", reason != nullptr ? reason : "unknown cause");
}

std::string explainSocketError(int code) {
  switch (code) {
    case kStreamTruncated:
    case kEndOfFile:
    case ECONNABORTED: return "the connection was closed";
    default: return std::generic_category().message(code);
  }
}

}  // namespace

std::string explainFailure(std::string_view step, int code) {
  const auto mentions = [&](std::string_view words) { return step.find(words) != std::string_view::npos; };
  const auto packed = static_cast<unsigned long>(code);
  if (code > 0 && ERR_GET_LIB(packed) != 0) return explainTlsError(packed);
  if (mentions("resolving") || mentions("resolve address")) return "the host name was not found";
  if (mentions("Failed to connect")) {
    // cpprestsdk turns a refusal into this code.
    return code == EHOSTUNREACH ? "connection refused, or no route to host" : explainSocketError(code);
  }
  if (mentions("response from proxy")) {
    return fmt::format("the proxy refused the tunnel with status{}", step.substr(step.rfind(' ')));
  }
  if (mentions("Invalid")) return "the reply is not valid HTTP";
  if (code == 0) return std::string(step);
  if (mentions("handshake")) return fmt::format("TLS handshake failed: {}", explainSocketError(code));
  if (mentions("Failed to write")) return "the connection was closed while the request was being sent";
  return fmt::format("{} before the reply was complete", explainSocketError(code));
}

}  // namespace draino::http
