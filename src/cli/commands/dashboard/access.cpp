#include "commands/dashboard/access.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <array>

#include "draino/model/text.hpp"

namespace draino::cli::dashboard {
namespace {

constexpr int kTokenBytes = 16;

bool isFromBrowser(const http::PageRequest& request) {
  return request.headers.contains("sec-fetch-dest") || request.header("user-agent").starts_with("Mozilla/");
}

}  // namespace

model::Result<Access> Access::make() {
  std::array<unsigned char, kTokenBytes> bytes{};
  if (RAND_bytes(bytes.data(), kTokenBytes) != 1) return model::Error{"the system gives no random bytes for a token"};
  return Access(fmt::format("{:02x}", fmt::join(bytes, "")), "draino");
}

std::optional<std::string> Access::admit(const http::PageRequest& request, http::PageReply& response) const {
  const std::string& path = request.path;
  const std::size_t end = std::min(path.find('/', 1), path.size());
  if (!path.starts_with('/') || !isToken(path.substr(1, end - 1))) {
    return hasCookie(request) ? std::optional(path) : std::nullopt;
  }
  // A browser needs no cookie, and would send it to every port of this host, where another user may listen.
  if (!isFromBrowser(request)) {
    response.headers["Set-Cookie"] = fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict", cookieName_, token_);
  }
  return path.substr(end);
}

bool Access::isToken(std::string_view text) const {
  return text.size() == token_.size() && CRYPTO_memcmp(text.data(), token_.data(), token_.size()) == 0;
}

bool Access::hasCookie(const http::PageRequest& request) const {
  const std::string cookies = request.header("cookie");
  const std::string start = cookieName_ + '=';
  const std::size_t at = cookies.find(start);
  if (at == std::string::npos) return false;
  const std::string_view rest = std::string_view(cookies).substr(at + start.size());
  return isToken(model::trim(rest.substr(0, rest.find(';'))));
}

}  // namespace draino::cli::dashboard
