// Serves pages to the users of this machine.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "draino/model/result.hpp"

namespace draino::http {

struct PageRequest {
  std::string method;
  /// Decoded, and without the query.
  std::string path;
  /// By name, in lower case.
  std::map<std::string, std::string> headers;

  /// Empty if it is absent.
  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct PageReply {
  int status = 200;
  std::map<std::string, std::string> headers;
  std::string body;
};

/// Called on several threads at once. It may block for a moment.
using PageHandler = std::function<PageReply(const PageRequest&)>;

/// Listens on 127.0.0.1 until the process ends. Port 0 is any free one. `handlerFor` is told the port before the first
/// request is read. Each connection carries one request, whose body is not read. Returns the port.
model::Result<int> serveOnLoopback(int port, const std::function<PageHandler(int port)>& handlerFor);

}  // namespace draino::http
