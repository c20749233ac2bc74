// Tells whoever has the dashboard's address from the machine's other users.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/http/serve.hpp"
#include "draino/model/result.hpp"

namespace draino::cli::dashboard {

/// The token is the first part of the path, so that each relative address of the page holds it.
class Access {
 public:
  /// With a new random token.
  static model::Result<Access> make();
  /// Cookies know no ports, so each dashboard names its own after its port.
  Access onPort(int port) const { return {token_, "draino-" + std::to_string(port)}; }

  std::string root() const { return '/' + token_ + '/'; }
  /// The path that is asked for, less the token. None if the request shows no token.
  std::optional<std::string> admit(const http::PageRequest& request, http::PageReply& response) const;

 private:
  Access(std::string token, std::string cookieName) : token_(std::move(token)), cookieName_(std::move(cookieName)) {}
  bool isToken(std::string_view text) const;
  bool hasCookie(const http::PageRequest& request) const;

  std::string token_;
  std::string cookieName_;
};

}  // namespace draino::cli::dashboard
