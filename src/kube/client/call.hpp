// Makes one attempt at a request, for the client.
#pragma once

#include <memory>

#include "draino/kube/client.hpp"
#include "draino/kube/lifetime.hpp"

namespace draino::kube {

/// One attempt at a request, within its deadline and its bound on the reply. Destroying it abandons the request.
class Call {
 public:
  /// `done` is called once, later, and may destroy the call.
  Call(Executor& executor, Transport& transport, const Request& request, Client::Callback done);

 private:
  class Collector;

  void finish(Reply reply);

  Client::Callback done_;
  Timer deadline_;
  Lifetime lifetime_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace draino::kube
