// Has a pod wait for its time to finish, for the node's other pods, or for the rest of its gang.
#pragma once

#include "claims/claim.hpp"
#include "pods/preparation.hpp"

namespace draino::drain::preparations {

std::optional<Pending> finish(const NodeView& view, const PodVerdict& verdict);
std::optional<Pending> last(const NodeView& view, const PodVerdict& verdict);
std::optional<Pending> gang(const NodeView& view, const PodVerdict& verdict);

/// Empty unless the node is taken, and the pod has time left to finish. It counts from the cordon, which is stored.
std::optional<model::WallTime> deadlineToFinish(const NodeView& view, const PodVerdict& verdict);
/// Whether the pod is evicted together with those of its gang on other nodes, and so needs no slot.
bool goesWithGang(const NodeView& view, const PodVerdict& verdict);

/// The UIDs of the pods that are pinned to the taken node, or were not known to fit elsewhere as its drain began.
std::set<model::Uid> podsWithNowhereToGo(const NodeView& view);
/// Whether the pod would surge only by default, has nowhere to go while its node is in a gang's turn, and leaves a
/// replica behind. Its surge could land only on a node of that turn, so it goes without.
bool skipsSurgeForGang(const NodeView& view, const PodVerdict& verdict);
/// Such a pod would be down for as long as the node waits.
void markPodsThatGoLast(const NodeView& view, std::vector<PodVerdict>& verdicts);

}  // namespace draino::drain::preparations
