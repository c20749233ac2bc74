// What the filters make of one pod.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "draino/drain/report.hpp"
#include "draino/policy/policy.hpp"
#include "draino/policy/workloads.hpp"
#include "state/pod_index.hpp"

namespace draino::drain {

/// What a pod is evicted for. `Cordon` is anyone's cordon, under surgeOnCordon.
enum class Purpose : std::uint8_t { Drain, Recycling, Cordon };

/// Which kind of filter keeps a pod.
enum class KeptBy : std::uint8_t {
  Nothing,
  /// It is finished or a mirror pod, or waits for other pods.
  Nature,
  Doubt,
  Flags,
  /// A tenant's protection, or a mark on the pod. These alone end at --protection-limit.
  Tenant,
  /// One of the evict* keys that `evict: true` lifts.
  Kind,
  Other,
};

/// What a tenant reads in place of a reason that quotes another tenant's rule.
inline constexpr const char* kProtectedByNeighbour = "protected by protectedPods of another namespace's policy";

/// Likewise, in place of a shortfall that tells of nodes outside its grant.
inline constexpr const char* kNotKnownToFit = "is not known to fit elsewhere";

/// How planned work, unlike a fault, keeps a pod's workload up.
struct PlannedMove {
  /// How long an evicted pod's replacement may take to be Ready.
  model::Duration settleTimeout{};
  policy::CapacityCheck capacityCheck = policy::CapacityCheck::Prefer;
  /// `drainoctl roll resume` has said not to wait for the pods of its namespace. Only budgets count then.
  bool ignored = false;
  /// Under a notice, when its surge and its handshake are given up.
  std::optional<model::WallTime> evictBy;
  /// That time has come. The pod is then `ignored` too.
  bool outOfTime = false;
  /// How long after the cordon it may run on.
  model::Duration timeToFinish{};
  /// The key of its gang. Usually empty.
  std::string gang;
  /// It has nowhere to go, and so stays for as long as its node waits for jobs or for a gang.
  bool goesLast = false;
};

/// Whether and how one pod goes.
struct PodVerdict {
  PodPtr pod;
  PodAction action = PodAction::Evict;
  std::string reason;
  /// False for a pod that a drained node may still hold.
  bool occupies = true;
  /// Its row in kTiers.
  std::size_t tier = 0;
  /// Zero is a force deletion.
  std::chrono::seconds gracePeriod{};
  bool quotesNeighbour = false;
  /// It stays only until it is known whether it can go elsewhere.
  bool mayMove = false;
  /// The drain is not over while it stays.
  bool awaited = false;
  KeptBy keptBy = KeptBy::Nothing;
  Obstacle obstacle;
  /// The end of the reason, which gives the deadline, if the pod stays only until --protection-limit.
  std::string limitText;
  Purpose purpose = Purpose::Drain;
  policy::Workload workload;
  /// Its own namespace gives it a longer grace period than the evicting policy would.
  bool ownersGrace = false;
  /// The evict* keys that count for it.
  policy::EvictKinds kinds;
  /// Empty unless it goes in planned work, or for a request.
  std::optional<PlannedMove> planned;
  /// What a notice leaves of any grace period, if the pod is evicted now.
  std::chrono::seconds timeLeft = std::chrono::seconds::max();

  bool isInGang() const { return planned && !planned->gang.empty(); }
  bool mayFinish() const { return planned && planned->timeToFinish > model::Duration::zero(); }
  /// A gang comes back where there is room for all of it. A job that has had its time waits for room as new ones do.
  bool needsNoRoom() const {
    return isInGang() || (mayFinish() && planned->capacityCheck != policy::CapacityCheck::Require);
  }
  /// The reason, as the pod's own namespace may read it.
  std::string reasonForOwner() const;

  PodReport report() const {
    return {pod->ns(), pod->name, action, reason, gracePeriod, occupies, {}, quotesNeighbour, {}, obstacle};
  }
};

}  // namespace draino::drain
