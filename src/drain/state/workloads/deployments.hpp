// Deployments, and for surges their pods and their Services.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/watches.hpp"
#include "draino/model/objects.hpp"
#include "state/pod_index.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// `NAMESPACE/NAME` of the Deployment that the pod points to. Empty if there is none.
std::string deploymentKey(const model::Pod& pod);

/// What a surge must know: the Deployments, their pods, and the Services that select by `pod-template-hash`.
class Deployments {
 public:
  struct Entry {
    /// Empty if only pods name it.
    std::optional<model::Deployment> deployment;
    /// When this process first saw the rollout that is going on, if one is.
    model::Instant rollingSince;
    /// Those of its ReplicaSets, by UID.
    std::vector<PodPtr> attached;
    /// By UID.
    std::vector<PodPtr> detached;
  };

  explicit Deployments(ChangeLog& changes) : changes_(changes) {}

  void replace(std::vector<model::Deployment> deployments, model::Moment now);
  void put(model::Deployment deployment, model::Moment now);
  void remove(const model::Deployment& deployment);
  void replace(const std::vector<model::Service>& services);
  void put(const model::Service& service);
  void setAccess(SurgeKind kind, Access access);
  /// Either may be null.
  void exchange(const model::Pod* before, const PodPtr& after, model::Moment now);

  Access accessTo(SurgeKind kind) const { return access_.at(static_cast<std::size_t>(kind)); }
  /// For a surge: the worst of the kinds'. It does without quotas that it may not read.
  Access access() const {
    const Access quotas = accessTo(SurgeKind::Quotas) == Access::Stale ? Access::Stale : Access::Current;
    return std::max({accessTo(SurgeKind::Deployments), accessTo(SurgeKind::Services), quotas});
  }
  std::size_t detachedIn(const std::string& ns) const { return detachedIn_.count(ns); }
  const Entry& of(const std::string& key) const;
  bool anyServiceSelects(const std::string& ns, const std::string& hash) const;
  /// The annotation's time, or when this process first saw the pod detached if that is earlier. So no forgery can
  /// put it off.
  model::Moment detachedSince(const model::Pod& pod) const { return detachedSince_.at(pod.uid); }

  /// A count of the pods that surges have looked at so far.
  void addWork(std::size_t pods) const { work_ += pods; }
  std::size_t work() const { return work_; }

 private:
  void changed(const std::string& key);

  ChangeLog& changes_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, model::Moment> detachedSince_;
  /// The namespace of each detached pod.
  std::multiset<std::string> detachedIn_;
  /// By `NAMESPACE/NAME`, `NAMESPACE/HASH`; and those values again, to look them up.
  std::map<std::string, std::string> hashOfService_;
  std::multiset<std::string> selectedHashes_;
  std::array<Access, 3> access_{Access::Stale, Access::Stale, Access::Stale};
  mutable std::size_t work_ = 0;
};

}  // namespace draino::drain
