#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "draino/kube/batch.hpp"
#include "draino/kube/client.hpp"
#include "draino/kube/lifetime.hpp"

namespace draino::kube {

/// A larger page is asked for again with fewer objects; only a single object past this is refused.
inline constexpr std::size_t kMaxPageBytes = std::size_t{32} << 20;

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
};

/// Told how many objects have come so far, after each page.
using ListProgress = std::function<void(std::size_t)>;

/// Takes each page as it comes. The first page voids all earlier ones, since a list may start over.
using PageTaker = std::function<void(Batch& page, bool first)>;

/// One consistent, paged list. Destroying it abandons the list.
class Lister {
 public:
  using Result = Listed<std::unique_ptr<Batch>>;

  /// With `takePage`, which must not destroy the lister, the result has no items.
  Lister(Client& client, AnyKind kind, Scope scope, std::function<void(Result)> done, ListProgress progress = {},
         PageTaker takePage = {});

 private:
  struct Page;

  void requestPage();
  void onPage(const Reply& reply, Page& page);
  void startOver();
  void finish(std::string error, int status);

  Client& client_;
  AnyKind kind_;
  Scope scope_;
  std::function<void(Result)> done_;
  ListProgress progress_;
  PageTaker takePage_;
  std::size_t pageSize_;
  Result result_;
  std::size_t count_ = 0;
  std::string continueToken_;
  int restarts_ = 0;
  Lifetime lifetime_;
};

/// Lists once. Keep the result until `done` has been called.
template <class T>
[[nodiscard]] std::unique_ptr<Lister> list(Client& client, Scope scope,
                                           std::function<void(Listed<std::vector<T>>)> done, ListProgress progress = {},
                                           const Kind<T>& kind = kindOf<T>()) {
  auto typed = [done = std::move(done)](Lister::Result result) {
    done({std::move(BatchOf<T>::items(*result.items)), std::move(result.resourceVersion), std::move(result.error),
          result.status});
  };
  return std::make_unique<Lister>(client, kind, std::move(scope), std::move(typed), std::move(progress));
}

}  // namespace draino::kube
