// The HTTP client for the webhook and for Alertmanager.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace httplib {
class Client;
struct Request;
}  // namespace httplib

namespace draino::service {

struct WebReply {
  /// Zero if there was no reply.
  int status = 0;
  model::Duration retryAfter{};
  std::string body;
  /// The body was longer than was asked for.
  bool truncated = false;
  /// Empty for a whole reply of status 2xx.
  std::string problem;
};

/// Blocking HTTP to an address that the admin has named. It follows no redirect. No error repeats any part of the
/// address, which may be a secret.
///
/// It shares nothing with the transport to the API server, whose one resolver a slow name would hold up.
class WebClient {
 public:
  static model::Result<WebClient> to(std::string_view url);

  /// `suffix` is a path and a query, to follow the address's own path.
  WebReply get(const std::string& suffix, std::size_t mostBytes);
  /// The reply's body is not read.
  WebReply post(const std::string& json);
  bool hasQuery() const { return target_.find('?') != std::string::npos; }

 private:
  WebClient(std::shared_ptr<httplib::Client> client, std::string target)
      : client_(std::move(client)), target_(std::move(target)) {}
  WebReply send(httplib::Request& request, std::size_t mostBytes);

  std::shared_ptr<httplib::Client> client_;
  std::string target_;
};

}  // namespace draino::service
