#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "probe_server.hpp"

namespace draino::service {

/// All that the probe server has from cpp-httplib: the listening socket, and HTTP's syntax. The library's own server is
/// not run, because it gives each connection a thread for as long as the caller cares to wait.
class ProbeHttp {
 public:
  struct Question {
    std::string method;
    std::string path;
  };

  ProbeHttp();
  ~ProbeHttp();

  /// As ProbeServer::listen.
  model::Result<int> listen(const std::string& host, int port);
  /// Does not block.
  int listener() const;

  /// Nothing if the request line is malformed.
  std::optional<Question> parse(std::string_view requestLine);
  /// The whole reply, which is a refusal if the request line is malformed.
  std::string reply(std::string_view requestLine, const Page& page);

 private:
  class Library;
  std::unique_ptr<Library> library_;
};

}  // namespace draino::service
