// Keeps a caller up to date with one kind, by a list and then a watch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "draino/kube/batch.hpp"
#include "draino/kube/client.hpp"
#include "draino/kube/list.hpp"

namespace draino::kube {

/// Where an informer delivers, on the executor. Those after `failed` may be left empty.
template <class T>
struct Sink {
  /// The whole truth: whatever is not in it is gone.
  std::function<void(std::vector<T>)> replace;
  std::function<void(T)> put;
  /// Takes the object's last state.
  std::function<void(T)> remove;
  /// Whether what was delivered is believed current. It starts false, and only changes are told.
  std::function<void(bool)> live;
  /// One line, for each attempt that fails. The informer tries again by itself.
  std::function<void(std::string)> failed;
  /// Setting it makes the kind optional. If the cluster does not serve the kind, this is called once, the kind is
  /// delivered as empty and live, and the informer looks again every few minutes.
  std::function<void()> notServed;
  /// Setting it spares holding a whole list. It takes each page as it comes, and `replace`, given nothing, then says
  /// that the pages since the last `first` one are the whole truth. It must not resync or destroy the informer.
  std::function<void(std::vector<T>, bool first)> page;
  /// Says what was wrong with an object that was delivered as a stand-in.
  std::function<void(std::string)> unreadable;
  /// Follows `failed` if the role may not list or watch the kind.
  std::function<void()> forbidden;
};

struct InformerOptions {
  Scope scope;
  /// For jitter. Informers of different kinds may share one.
  std::uint64_t seed = 0;
  /// After so many watches in a row with neither an event nor a bookmark, a list tells a quiet kind from a dead watch.
  int mostEmptyWatches = 5;
  /// With a cache, the owner must ask Reflector::mayPredateStart before it acts. Later lists are never a cache's.
  ListFrom firstList = ListFrom::Storage;
};

/// The state machine behind Informer: list, then watch from the list's version.
///
/// A server whose etcd was restored accepts a watch from a version that it has not reached, and sends nothing. So the
/// server's version is read after each watch that breaks or brings nothing, and a kind is listed afresh if that went
/// back, if the server was away, or if several watches in a row brought nothing.
class Reflector {
 public:
  struct Output {
    std::function<void(Batch&)> replace;
    std::function<void(Batch&, std::size_t index, bool removed)> change;
    std::function<void(bool)> live;
    std::function<void(std::string)> failed;
    std::function<void()> notServed;
    PageTaker page;
    std::function<void(std::string)> unreadable;
    std::function<void()> forbidden;
  };

  Reflector(Client& client, AnyKind kind, InformerOptions options, Output output);
  ~Reflector();

  /// Calls live(false) before it returns, if live, and lists afresh. The next replace() is at least as new as this
  /// call.
  void resync();
  /// Lists afresh too, but stays live if that takes only a few seconds.
  void refresh();

  /// The first list may come, or came, from the server's cache, and the watch has yet to reach the version that etcd
  /// had then. Where nothing changes it may never do so, and only resync() ends the doubt.
  bool mayPredateStart() const;
  /// False while the cluster does not serve an optional kind.
  bool served() const;
  /// When the server last showed that what was delivered is current.
  model::Instant confirmedAt() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Keeps a sink up to date with one kind, from construction to destruction. It holds no objects itself. An object that
/// cannot be decoded and has no stand-in is a failure, and the informer is not live until a list succeeds.
template <class T>
class Informer : public Reflector {
 public:
  Informer(Client& client, InformerOptions options, Sink<T> sink, const Kind<T>& kind = kindOf<T>())
      : Reflector(client, kind, std::move(options), untyped(std::move(sink))) {}

 private:
  static Output untyped(Sink<T> sink) {
    const auto page = [take = sink.page](Batch& some, bool first) { take(std::move(BatchOf<T>::items(some)), first); };
    return {[replace = std::move(sink.replace)](Batch& all) { replace(std::move(BatchOf<T>::items(all))); },
            [put = std::move(sink.put), remove = std::move(sink.remove)](Batch& some, std::size_t index, bool removed) {
              (removed ? remove : put)(std::move(BatchOf<T>::items(some)[index]));
            },
            std::move(sink.live),
            std::move(sink.failed),
            std::move(sink.notServed),
            sink.page ? page : PageTaker(),
            std::move(sink.unreadable),
            std::move(sink.forbidden)};
  }
};

}  // namespace draino::kube
