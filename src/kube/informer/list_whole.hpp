// Lists a kind in one request, without pages.
#pragma once

#include <functional>
#include <memory>

#include "draino/kube/list.hpp"
#include "informer/list_page.hpp"

namespace draino::kube {

/// One list with no paging, decoded as it arrives. Like a watch, it is outside the client's limits. Destroying it
/// abandons the request.
class WholeList {
 public:
  /// `done` is called once, on the executor, and may destroy this object. The reply has no body.
  WholeList(Client& client, const AnyKind& kind, const Scope& scope, std::function<void(const Reply&, ListPage&)> done);

 private:
  class Reader;

  void finish(Reply reply);

  Client& client_;
  std::function<void(const Reply&, ListPage&)> done_;
  std::shared_ptr<ListPage> page_;
  model::Instant sentAt_;
  Timer deadline_;
  Lifetime lifetime_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace draino::kube
