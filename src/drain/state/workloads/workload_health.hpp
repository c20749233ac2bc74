// Counts each workload's pods, and how many it wants.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/drain/watches.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/pod.hpp"
#include "types/topics.hpp"

namespace draino::drain {

std::string keyOfWorkload(const std::string& ns, std::string_view kind, std::string_view name);

/// `NAMESPACE/KIND/NAME` of the pod's Deployment, or else of its controller. Empty if it has none.
std::string workloadKey(const model::Pod& pod);

struct WorkloadCounts {
  int ready = 0;
  /// Those that have neither finished nor begun to terminate.
  int live = 0;
  /// Zero if no watch tells.
  std::int64_t wanted = 0;
};

/// A few numbers for each workload, under a hash of its key. Each namespace has its own table, so that no tenant can
/// choose a name that counts for another's.
class WorkloadHealth {
 public:
  explicit WorkloadHealth(ChangeLog& changes) : changes_(changes) {}

  /// Either may be null.
  void exchange(const model::Pod* before, const model::Pod* after);
  /// Counts a live pod in or out under a further key.
  void count(const std::string& key, const model::Pod& pod, int delta);
  void replace(model::WorkloadKind kind, const std::vector<model::WorkloadSize>& sizes);
  void put(const model::WorkloadSize& size);
  void setAccess(model::WorkloadKind kind, Access access);

  /// The workload's next change is noted in the ChangeLog.
  WorkloadCounts of(const std::string& key) const;
  /// Forbidden for a kind that is not watched.
  Access accessTo(const std::string& key) const;
  bool anyForbidden() const { return std::ranges::max(access_) == Access::Forbidden; }
  /// Whether a live pod that was created in that time is not Ready.
  bool hasUnreadyPod(const std::string& key, model::WallTime from, model::WallTime until) const;

 private:
  using Hash = std::size_t;
  struct Size {
    Hash workload = 0;
    int wanted = 0;
    model::WorkloadKind kind = model::WorkloadKind::ReplicaSet;
  };
  struct OfNamespace {
    std::unordered_map<Hash, WorkloadCounts> counts;
    /// By the hash of each object that wants any pod.
    std::unordered_map<Hash, Size> sizes;
    /// With when each was created.
    std::multiset<std::pair<Hash, model::WallTime>> unready;
  };

  void add(OfNamespace& ofNamespace, Hash workload, WorkloadCounts delta);
  void forgetIfEmpty(const std::string& ns);
  const OfNamespace* namespaceOf(const std::string& key) const;

  ChangeLog& changes_;
  std::unordered_map<std::string, OfNamespace> namespaces_;
  /// Those that were read since they last changed. Noting every pod's change would cost more than counting it.
  mutable std::unordered_map<Hash, std::string> awaited_;
  std::array<Access, model::kWorkloadKinds.size()> access_{Access::Stale, Access::Stale, Access::Stale};
};

}  // namespace draino::drain
