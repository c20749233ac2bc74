// Tells whoever has the dashboard's address from the machine's other users.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace httplib {
struct Request;
struct Response;
}  // namespace httplib

namespace draino::cli::dashboard {

/// The token is the first part of the path, so that each relative address of the page holds it.
class Access {
 public:
  /// With a new random token.
  static model::Result<Access> forPort(int port);

  std::string root() const { return '/' + token_ + '/'; }
  /// The path that is asked for, less the token. None if the request shows no token.
  std::optional<std::string> admit(const httplib::Request& request, httplib::Response& response) const;

 private:
  Access(std::string token, std::string cookieName) : token_(std::move(token)), cookieName_(std::move(cookieName)) {}
  bool isToken(std::string_view text) const;
  bool hasCookie(const httplib::Request& request) const;

  std::string token_;
  std::string cookieName_;
};

}  // namespace draino::cli::dashboard
