// Lists all objects of a kind, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "draino/kube/batch.hpp"
#include "draino/kube/client.hpp"
#include "draino/kube/lifetime.hpp"

namespace draino::kube {

/// A page of which more must be held at once is asked for again with fewer objects, down to one.
inline constexpr std::size_t kMaxPageBytes = std::size_t{4} << 20;
/// etcd stores objects of up to 1.5 MiB, and JSON's escapes can make one six times as long.
inline constexpr std::size_t kMaxObjectBytes = std::size_t{16} << 20;

class CachedList;
struct ListPage;
class WholeList;

/// Which objects of a kind to read. An empty part narrows nothing, but ConfigMaps are only ever read by name.
struct Scope {
  std::string ns;
  std::string name;
  /// A further field selector, such as `spec.nodeName=n7`.
  std::string fields;
};

template <class Items>
struct Listed {
  Items items;
  std::string resourceVersion;
  /// Empty on success. Otherwise there are no items.
  std::string error;
  /// Of the reply that failed, if any: 404 means that the cluster does not serve the kind.
  int status = 0;
  /// The reply was cut or came too late, which smaller pages may mend.
  bool cutShort = false;
  /// Set if the list came from a cache that may be behind: the version that etcd had when the list began.
  std::string storedVersion;
};

/// Told how many objects have come so far, after each page.
using ListProgress = std::function<void(std::size_t)>;

/// Takes each page as it comes. The first page voids all earlier ones, since a list may start over.
using PageTaker = std::function<void(Batch& page, bool first)>;

enum class ListFrom : std::uint8_t {
  Storage,
  /// The server's watch cache, if the list is long and has a PageTaker. See Listed::storedVersion.
  CacheIfLong,
};

/// One consistent list, in pages that it sizes to the objects. If its continue token keeps expiring, it asks for the
/// whole at once. Destroying it abandons the list.
class Lister {
 public:
  using Result = Listed<std::unique_ptr<Batch>>;

  /// With `takePage`, which must not destroy the lister, the result has no items.
  Lister(Client& client, AnyKind kind, Scope scope, std::function<void(Result)> done, ListProgress progress = {},
         PageTaker takePage = {}, ListFrom from = ListFrom::Storage);
  ~Lister();

 private:
  void requestPage();
  void onPage(const Reply& reply, ListPage& page);
  bool suitsCache(const ListPage& first) const;
  void readCache(const std::string& storedVersion);
  void fitPageSize(const ListPage& page);
  void startOver();
  void finish(std::string error, int status);

  Client& client_;
  AnyKind kind_;
  Scope scope_;
  std::function<void(Result)> done_;
  ListProgress progress_;
  PageTaker takePage_;
  ListFrom from_;
  std::size_t pageSize_;
  Result result_;
  std::size_t count_ = 0;
  std::string continueToken_;
  int restarts_ = 0;
  std::unique_ptr<WholeList> whole_;
  std::unique_ptr<CachedList> cached_;
  Lifetime lifetime_;
};

/// Lists once. Keep the result until `done` has been called.
template <class T>
[[nodiscard]] std::unique_ptr<Lister> list(Client& client, Scope scope,
                                           std::function<void(Listed<std::vector<T>>)> done, ListProgress progress = {},
                                           const Kind<T>& kind = kindOf<T>()) {
  auto typed = [done = std::move(done)](Lister::Result result) {
    done({std::move(BatchOf<T>::items(*result.items)), std::move(result.resourceVersion), std::move(result.error),
          result.status, result.cutShort});
  };
  return std::make_unique<Lister>(client, kind, std::move(scope), std::move(typed), std::move(progress));
}

}  // namespace draino::kube
