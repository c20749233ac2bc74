// Lists a kind from the API server's watch cache, which spares the server reading and decoding it from etcd.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "draino/kube/list.hpp"

namespace draino::kube {

/// One request with no paging, handed over in pages as it arrives. Destroying it abandons the list.
class CachedList {
 public:
  struct Read {
    /// It may be older than etcd's.
    std::string resourceVersion;
    /// As Batch::unreadable.
    std::string unreadable;
  };
  /// Gets nothing if the list failed, or is of a history that etcd does not have. It may destroy this object.
  using Done = std::function<void(std::optional<Read>)>;

  /// `storedVersion` is one that etcd is known to have reached.
  CachedList(Client& client, const AnyKind& kind, Scope scope, std::string storedVersion, PageTaker takePage,
             Done done);

 private:
  void take(Batch& page);
  void onReply(const Reply& reply, ListPage& rest);

  Client& client_;
  Resource resource_;
  Scope scope_;
  std::string storedVersion_;
  PageTaker takePage_;
  Done done_;
  Read read_;
  bool first_ = true;
  Lifetime lifetime_;
};

}  // namespace draino::kube
