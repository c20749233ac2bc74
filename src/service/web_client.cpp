#include "web_client.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include <algorithm>
#include <charconv>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/text.hpp"

namespace draino::service {
namespace {

constexpr auto kWebPatience = std::chrono::seconds(5);

const char* explainWebError(httplib::Error error) {
  switch (error) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout: return "no connection could be made";
    case httplib::Error::SSLServerVerification:
      return "the server's certificate is not trusted, or is for another name";
    case httplib::Error::SSLConnection: return "the TLS handshake failed";
    default: return "no whole reply came";
  }
}

}  // namespace

model::Result<WebClient> WebClient::to(std::string_view url) {
  url = model::trim(url);
  url = url.substr(0, url.find('#'));
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return model::Error{"the address must start with https:// or http://"};
  if (std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c == '"' || c > '~'; })) {
    return model::Error{"the address must be one line of ASCII, with no spaces or quotes"};
  }
  const std::size_t path = std::min(url.find_first_of("/?", scheme + 3), url.size());
  const auto server = kubeconfig::parseAddress(url.substr(0, path));
  if (!server) return server.error();
  const auto proxy = kubeconfig::proxyFromEnvironment(*server, {});
  if (!proxy) return proxy.error();

  auto client = std::make_shared<httplib::Client>(server->url());
  client->set_connection_timeout(kWebPatience);
  client->set_read_timeout(kWebPatience);
  client->set_write_timeout(kWebPatience);
  client->set_url_encode(false);
  client->set_default_headers({{"User-Agent", "draino/" DRAINO_VERSION}});
  if (!server->user.empty()) client->set_basic_auth(server->user, server->password);
  if (*proxy) client->set_proxy((*proxy)->host, (*proxy)->port);
  if (*proxy && !(*proxy)->user.empty()) client->set_proxy_basic_auth((*proxy)->user, (*proxy)->password);
  const std::string target(url.substr(path));
  return WebClient(std::move(client), target.starts_with('/') ? target : '/' + target);
}

WebReply WebClient::get(const std::string& suffix, std::size_t mostBytes) {
  httplib::Request request;
  request.method = "GET";
  request.path = target_.substr(0, target_.find_last_not_of('/') + 1) + suffix;
  return send(request, mostBytes);
}

WebReply WebClient::post(const std::string& json) {
  httplib::Request request;
  request.method = "POST";
  request.path = target_;
  request.body = json;
  request.set_header("Content-Type", "application/json");
  return send(request, 0);
}

WebReply WebClient::send(httplib::Request& request, std::size_t mostBytes) {
  WebReply reply;
  request.content_receiver = [&](const char* bytes, std::size_t size, std::uint64_t /*offset*/,
                                 std::uint64_t /*total*/) {
    reply.truncated = reply.body.size() + size > mostBytes;
    if (!reply.truncated) reply.body.append(bytes, size);
    return !reply.truncated;
  };
  httplib::Response response;
  httplib::Error error = httplib::Error::Success;
  const bool whole = client_->send(request, response, error);
  reply.status = std::max(response.status, 0);
  const std::string wait = response.get_header_value("Retry-After");
  std::uint32_t seconds = 0;
  std::from_chars(wait.data(), wait.data() + wait.size(), seconds);
  reply.retryAfter = std::chrono::seconds(seconds);
  if (reply.status != 0 && reply.status / 100 != 2) {
    reply.problem = fmt::format("it answers HTTP {}", reply.status);
  } else if (!whole && !reply.truncated) {
    reply.problem = explainWebError(error);
  }
  return reply;
}

}  // namespace draino::service
