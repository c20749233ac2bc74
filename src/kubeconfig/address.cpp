#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/text.hpp"

namespace draino::kubeconfig {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool madeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != kNowhere;
  });
}

std::string percentDecode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escape = text.size() >= 3 && text[0] == '%' &&
                        std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escape ? 3 : 1);
  }
  return decoded;
}

std::optional<model::Error> readHostAndPort(std::string_view text, Address& address) {
  std::size_t hostEnd = std::min(text.find(':'), text.size());
  if (text.starts_with('[') && text.find(']') != kNowhere) {
    hostEnd = text.find(']') + 1;
    address.host = text.substr(1, hostEnd - 2);
    in6_addr parsed{};
    if (!madeOf(address.host, ":.") || inet_pton(AF_INET6, address.host.c_str(), &parsed) != 1) {
      return model::Error{"the brackets hold no IPv6 address"};
    }
  } else {
    if (std::ranges::count(text, ':') > 1) return model::Error{"an IPv6 address needs brackets, as in [::1]:6443"};
    address.host = model::lowerCase(text.substr(0, hostEnd));
    if (address.host.empty() || !madeOf(address.host, "-._")) return model::Error{"the host is missing or malformed"};
  }

  const std::string_view port = text.substr(hostEnd);
  address.port = address.tls ? 443 : 80;
  if (port.empty()) return std::nullopt;
  const char* end = port.data() + port.size();
  const auto [stop, error] = std::from_chars(port.data() + 1, end, address.port);
  if (port[0] != ':' || error != std::errc() || stop != end || address.port < 1 || address.port > 65535) {
    return model::Error{"the port is not a number from 1 to 65535"};
  }
  return std::nullopt;
}

}  // namespace

std::string Address::authority() const {
  return host.find(':') == kNowhere ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

std::string Address::url() const {
  return fmt::format("{}://{}{}", tls ? "https" : "http", authority(), pathPrefix);
}

model::Result<Address> parseAddress(std::string_view text, bool tlsByDefault) {
  Address address{.tls = tlsByDefault};
  text = model::trim(text);
  if (const auto end = text.find("://"); end != kNowhere) {
    const std::string scheme = model::lowerCase(text.substr(0, end));
    if (scheme.starts_with("socks")) return model::Error{"SOCKS proxies are not supported"};
    if (scheme != "http" && scheme != "https") return model::Error{"the scheme is neither https nor http"};
    address.tls = scheme == "https";
    text.remove_prefix(end + 3);
  }

  std::string_view authority = text.substr(0, text.find('/'));
  std::string_view path = text.substr(authority.size());
  while (path.ends_with('/')) path.remove_suffix(1);
  if (!madeOf(path, "/-._~%:+=,")) return model::Error{"the path has a query, or a character that needs escaping"};
  address.pathPrefix = path;

  if (const auto at = authority.rfind('@'); at != kNowhere) {
    const std::string_view account = authority.substr(0, at);
    const auto colon = account.find(':');
    address.user = percentDecode(account.substr(0, colon));
    if (colon != kNowhere) address.password = percentDecode(account.substr(colon + 1));
    authority.remove_prefix(at + 1);
  }
  if (auto error = readHostAndPort(authority, address)) return *error;
  return address;
}

}  // namespace draino::kubeconfig
