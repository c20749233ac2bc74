#include "request_text.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace draino::http {
namespace {

using Headers = std::vector<std::pair<std::string, std::string>>;

Headers commonHeaders(const Route& route, bool readByProxy) {
  Headers headers{{"Host", route.server.authority()}, {"User-Agent", "draino/" DRAINO_VERSION}};
  if (!readByProxy || route.proxy->user.empty()) return headers;
  const std::string plain = route.proxy->user + ':' + route.proxy->password;
  std::string encoded((plain.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(plain.data()), static_cast<int>(plain.size()));
  headers.emplace_back("Proxy-Authorization", "Basic " + encoded);
  return headers;
}

std::string headText(std::string_view method, std::string_view target, const Headers& headers) {
  std::string text = fmt::format("{} {} HTTP/1.1\r\n", method, target);
  for (const auto& [name, value] : headers) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n";
}

bool hasControls(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

}  // namespace

model::Result<std::string> requestText(const Route& route, const kube::HttpRequest& request, const std::string& token) {
  // With TLS, the proxy only carries a tunnel.
  const bool readByProxy = route.proxy && !route.server.tls;
  const std::string target =
      (readByProxy ? "http://" + route.server.authority() : "") + route.server.pathPrefix + request.target;
  if (hasControls(target) || target.find(' ') != std::string::npos) return model::Error{"the uri is not valid"};

  Headers headers = commonHeaders(route, readByProxy);
  headers.emplace_back("Accept", request.acceptsProtobuf ? "application/vnd.kubernetes.protobuf, application/json, */*"
                                                         : "application/json, */*");
  if (request.acceptsGzip && !route.disableCompression) headers.emplace_back("Accept-Encoding", "gzip");
  if (!token.empty()) headers.emplace_back("Authorization", "Bearer " + token);
  headers.insert(headers.end(), request.headers.begin(), request.headers.end());
  if (!request.body.empty()) headers.emplace_back("Content-Type", request.contentType);
  if (!request.body.empty() || request.method != "GET")
    headers.emplace_back("Content-Length", std::to_string(request.body.size()));
  for (const auto& [name, value] : headers) {
    if (hasControls(value)) return model::Error{"the header " + name + " would hold a control character"};
  }
  return headText(request.method, target, headers) + request.body;
}

std::string tunnelRequestText(const Route& route) {
  return headText("CONNECT", route.server.authority(), commonHeaders(route, true));
}

}  // namespace draino::http
