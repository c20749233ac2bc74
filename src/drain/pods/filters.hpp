// Which pods may be evicted, and with how long a grace period.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "claims/claim.hpp"
#include "pods/verdict.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

/// One pod that a policy wants to evict.
struct PodView {
  const NodeView& view;
  const BoundPolicy& evicting;
  Purpose purpose;
  const model::Pod& pod;
  /// The evict* keys that count for this pod.
  policy::EvictKinds kinds;
  const policy::Workload& workload;
};

/// Why a pod is not to be evicted. The fields mean what they do in PodVerdict.
struct Stay {
  std::string reason;
  PodAction action = PodAction::Leave;
  bool quotesNeighbour = false;
  bool mayMove = false;
};

/// A filter says why the pod stays, or says nothing.
using Filter = std::optional<Stay> (*)(const PodView& subject);

inline std::optional<Stay> stayIf(bool applies, const char* reason) {
  return applies ? std::optional(Stay{reason}) : std::nullopt;
}

/// It stays only until --protection-limit, until it has finished, or until the pods that it serves have gone.
inline bool goesInTheEnd(const PodVerdict& verdict) {
  return !verdict.limitText.empty() || verdict.keptBy == KeptBy::Nature ||
         (verdict.keptBy == KeptBy::Tenant && verdict.action == PodAction::Wait);
}

/// When tenants stop keeping their pods on the node. Empty without --protection-limit, or before a drain.
std::optional<model::Moment> endOfProtections(const NodeView& view);

/// Whether `drainoctl roll resume` has said not to wait for its pods.
bool ignoresNamespace(const ServiceView& view, const BoundPolicy& policy, const std::string& ns);

/// Runs one pod through the filters.
PodVerdict judgePod(const NodeView& view, const BoundPolicy& evicting, const PodPtr& pod, Purpose purpose);
/// The same for the claim's drain.
PodVerdict judgePod(const NodeView& view, const Claim& claim, const PodPtr& pod);

/// Every pod of the node, for a drain: those to evict first, by tier and name, then those that wait, then the rest.
std::vector<PodVerdict> judgePods(const NodeView& view, const Claim& claim);
/// The pods of such a drain that need room elsewhere.
std::vector<PodPtr> podsToMove(const NodeView& view, const Claim& claim);

}  // namespace draino::drain
