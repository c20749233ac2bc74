// Serves the health checks and the metrics over HTTP.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "draino/model/result.hpp"

namespace draino::service {

struct Page {
  int status = 200;
  std::string body;
  std::string contentType = "text/plain; charset=utf-8";
};

/// The health and metrics port. A request may be 16 KiB long and take 2 s to arrive; each connection carries one.
/// No caller waits for another, except that those of one path share its pages. Past 256 connections, or 16 MiB of
/// replies that are not read yet, the oldest are closed.
class ProbeServer {
 public:
  /// By path. Each is called on a thread of its own, one call at a time.
  using Routes = std::map<std::string, std::function<Page()>>;

  explicit ProbeServer(const Routes& routes);
  ~ProbeServer();

  /// An empty host is every address; port 0 is any free one. Returns the port.
  model::Result<int> listen(const std::string& host, int port);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace draino::service
