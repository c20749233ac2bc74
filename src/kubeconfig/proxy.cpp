#include "proxy.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "draino/model/text.hpp"

namespace draino::kubeconfig {
namespace {

/// 4 or 16 bytes; none if this is no IP address.
std::vector<unsigned char> ipBytes(const std::string& text) {
  std::vector<unsigned char> bytes(sizeof(in6_addr));
  if (inet_pton(AF_INET6, text.c_str(), bytes.data()) == 1) return bytes;
  bytes.resize(inet_pton(AF_INET, text.c_str(), bytes.data()) == 1 ? sizeof(in_addr) : 0);
  return bytes;
}

/// `network` is an IP address, with or without a prefix length.
bool inNetwork(const std::string& host, std::string_view network) {
  const auto slash = network.find('/');
  const auto address = ipBytes(host);
  const auto base = ipBytes(std::string(network.substr(0, slash)));
  if (address.empty() || address.size() != base.size()) return false;
  std::size_t bits = base.size() * 8;
  if (slash != std::string_view::npos) std::from_chars(network.data() + slash + 1, network.end(), bits);
  if (bits > base.size() * 8) return false;
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ base[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

bool exempts(std::string_view entry, const Address& server) {
  if (entry == "*" || inNetwork(server.host, entry)) return true;
  const std::string port = fmt::format(":{}", server.port);
  if (entry.ends_with(port)) entry.remove_suffix(port.size());
  if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
  if (!ipBytes(server.host).empty()) return inNetwork(server.host, entry);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.starts_with('.')) return server.host.ends_with(entry);
  return !entry.empty() && (server.host == entry || server.host.ends_with(fmt::format(".{}", entry)));
}

std::string eitherCase(const char* name, const Options& options) {
  std::string value = options.environment(name);
  return value.empty() ? options.environment(model::lowerCase(name).c_str()) : value;
}

}  // namespace

model::Result<Address> parseProxy(std::string_view text) {
  auto proxy = parseAddress(text, false);
  if (proxy && proxy->tls) return model::Error{"https:// proxies are not supported; give the proxy's http:// address"};
  return proxy;
}

model::Result<std::optional<Address>> proxyFromEnvironment(const Address& server, const Options& options) {
  const char* variable = server.tls ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string text = eitherCase(variable, options);
  const std::string exceptions = "localhost,127.0.0.0/8,::1," + model::lowerCase(eitherCase("NO_PROXY", options));
  const auto exemptsServer = [&](std::string_view entry) { return exempts(model::trim(entry), server); };
  if (text.empty() || std::ranges::any_of(model::split(exceptions, ','), exemptsServer)) {
    return std::optional<Address>();
  }
  auto proxy = parseProxy(text);
  if (!proxy) return model::Error{fmt::format("{}: {}", variable, proxy.error().message)};
  return std::optional(std::move(*proxy));
}

}  // namespace draino::kubeconfig
