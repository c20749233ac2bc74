// Reads objects from a cluster or from a snapshot, through one interface.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/watched_list.hpp"
#include "command.hpp"
#include "draino/kube/event_loop.hpp"
#include "draino/kube/lease.hpp"
#include "draino/kube/list.hpp"
#include "draino/kube/snapshot.hpp"
#include "draino/kube/writer.hpp"

namespace draino::cli {

/// The command that makes a snapshot with every kind that a plan can depend on.
std::string snapshotCommand();
options::Flag snapshotFlag();

/// A ConfigMap, or with no `ns` a Namespace.
struct ObjectName {
  std::string ns;
  std::string name;
};

/// Where objects are read from: the cluster, or the file of --snapshot.
class Source {
 public:
  static model::Result<std::unique_ptr<Source>> open(const Invocation& call);

  /// Empty for a cluster.
  const std::string& snapshotName() const { return snapshotName_; }
  /// That of -n, else of the kubeconfig's context.
  const std::string& currentNamespace() const { return currentNamespace_; }

  /// A snapshot disregards the scope.
  template <class T>
  kube::Listed<std::vector<T>> list(const kube::Scope& scope = {}, const kube::Kind<T>& kind = kube::kindOf<T>()) {
    if (snapshot_) return listSnapshot(kind);
    if (!following_) return listCluster(scope, kind);
    auto& watched = watched_[std::string(kind.resource.apiVersion) + '/' + std::string(kind.resource.plural) + '/' +
                             scope.ns + '/' + scope.name];
    if (!watched || watched->retryAt <= std::chrono::steady_clock::now())
      watched = std::make_unique<WatchedList<T>>(*client_, scope, kind, listCluster(scope, kind));
    return static_cast<const WatchedList<T>&>(*watched).current();
  }
  /// Afresh, and never from a snapshot.
  template <class T>
  kube::Listed<std::vector<T>> listCluster(const kube::Scope& scope = {},
                                           const kube::Kind<T>& kind = kube::kindOf<T>()) {
    kube::Listed<std::vector<T>> found;
    const auto progress = [&](std::size_t count) { showProgress(kind.resource.plural, count); };
    const auto lister = kube::list<T>(*client_, scope, storeIn(found), progress, kind);
    wait();
    forbidden_ |= found.status == 403;
    return found;
  }
  /// False only if the cluster says that it has no such kind.
  template <class T>
  bool serves(const kube::Kind<T>& kind) {
    const bool wasForbidden = forbidden_;
    const int status = listCluster({}, kind).status;
    forbidden_ = wasForbidden;
    return status != 404;
  }
  kube::FoundLease lease(const std::string& ns, const std::string& name);
  /// From the cluster's current namespace. Empty if there is none.
  model::Result<std::optional<model::ConfigMap>> getConfigMap(const std::string& name);
  kube::Reply get(const ObjectName& object);
  /// Only on this version. An empty text removes its annotation.
  kube::Reply annotate(const ObjectName& object, const std::string& resourceVersion,
                       const std::map<std::string_view, std::string_view>& annotations);
  /// Only on this version. An empty text removes its key.
  model::Outcome setAnnotations(const model::ConfigMap& configMap,
                                const std::map<std::string_view, std::string_view>& annotations);
  /// Sets `draino/question`, or with no text removes it, and removes `draino/answer`; only on this version.
  kube::Reply setQuestion(const model::ConfigMap& configMap, std::string_view text);
  model::Outcome patchNode(const model::NodePatch& patch);
  model::Outcome removeNodeConditions(const std::string& node, const std::vector<std::string>& types);
  model::Outcome patchPod(const model::PodPatch& patch);
  model::Outcome write(kube::Request request);
  /// The cluster has refused a list for lack of rights.
  bool wasForbidden() const { return forbidden_; }

  /// From now on, each list is fetched until that succeeds, and then kept current by a watch.
  void follow() { following_ = true; }
  /// Lets the watches run.
  void idle(model::Duration time);
  /// Why the lists may be out of date. Empty if they are not.
  std::string staleness() const;

 private:
  explicit Source(const Console& console) : console_(console) {}

  std::optional<model::Error> readSnapshot(const std::string& path);
  std::optional<model::Error> connect(const Invocation& call);

  template <class T>
  kube::Listed<std::vector<T>> listSnapshot(const kube::Kind<T>& kind) const {
    auto all = snapshot_->all(kind);
    if (!all) return {.error = snapshotName_ + ": " + all.error().message};
    return {std::move(*all)};
  }

  /// A callback that ends wait().
  template <class Result>
  std::function<void(Result)> storeIn(Result& target) {
    return [this, &target](Result result) {
      target = std::move(result);
      loop_.stop();
    };
  }
  void wait();
  kube::Reply send(kube::Request request);
  model::Outcome awaitWrite(const std::function<void(kube::Writer&, kube::Writer::Done)>& start);
  void showProgress(std::string_view resource, std::size_t count);

  const Console& console_;
  std::string currentNamespace_ = "default";
  std::string snapshotName_;
  std::optional<kube::Snapshot> snapshot_;
  kube::EventLoop loop_;
  std::unique_ptr<kube::Transport> transport_;
  std::optional<kube::Client> client_;
  std::map<std::string, std::unique_ptr<AnyWatchedList>> watched_;
  bool following_ = false;
  bool forbidden_ = false;
  model::Instant progressFrom_;
  bool showsProgress_ = false;
};

}  // namespace draino::cli
