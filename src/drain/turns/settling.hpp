// What a turn must see before it has settled.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "claims/claim.hpp"
#include "turns/concerns.hpp"

namespace draino::drain {

/// Why all is not well yet.
struct Lack {
  /// One of model::causes.
  std::string_view cause;
  /// It names no pod and no workload.
  std::string text;
  std::vector<model::TurnPod> pods;
  /// No wait can mend it.
  bool final = false;
  /// A watch is behind, so nothing fails for it.
  bool inDoubt = false;
};

/// The node is not Ready, or has a fault of the turn's own namespace or of the platform.
std::optional<Lack> unwellness(const NodeView& view, const Claims& claims, const model::TurnRecord& turn);
/// On the turn's node or on its replacement, which has been there `since` then.
std::optional<Lack> lackOfDaemonSets(const ServiceView& view, const model::Node& node, const model::TurnRecord& turn,
                                     const Concerned& concerned, model::WallTime since);
/// For a turn that is done: a pod that was Ready there at its end is so no more.
std::optional<Lack> relapseOfDaemonSets(const ServiceView& view, const std::string& node, const model::TurnRecord& turn,
                                        const Concerned& concerned);
/// The node is unwell, or a DaemonSet's pod is not back. The node is not uncordoned before this is empty.
std::optional<Lack> lackOnNode(const NodeView& view, const Claims& claims, const model::TurnRecord& turn);
/// A pod that the turn has evicted has no ready replacement. `id` is the turn's.
std::optional<Lack> lackOfPods(const ServiceView& view, const std::string& id, const model::TurnRecord& turn,
                               const Concerned& concerned);
/// A remediation of a kind that the turn's actions make is not gone. Until it is, its remediator may keep pods off the
/// node.
std::optional<Lack> lackOfCleanUp(const ServiceView& view, const std::string& node, const model::TurnRecord& turn);
/// Whether a node with these versions would be due again for the turn's work.
bool isStillOutdated(const model::TurnRecord& turn, const Concerned& concerned, const model::NodeInfo& info);
/// All of these, for a node that is back. A postponed turn waits only for the pods that it has evicted.
std::optional<Lack> lackAfterUncordon(const NodeView& view, const Claims& claims, const model::TurnRecord& turn);

/// Notes what the turn must see again, as the drain begins and as an action starts.
void noteWorkloads(const NodeView& view, model::TurnRecord& turn);
void noteDaemonSets(const NodeView& view, model::TurnRecord& turn);
/// As the turn is done.
void noteUnreadyDaemonSets(const ServiceView& view, const std::string& node, model::TurnRecord& turn);
/// For a drain that waits for jobs: whether the pods that it has moved so far have yet to be replaced.
bool awaitsReplacements(const NodeView& view, const model::TurnRecord& turn);
/// Those of its `workloads` that a drain which gives up must still wait for.
std::map<std::string, int> workloadsLeftShort(const NodeView& view, const model::TurnRecord& turn);

}  // namespace draino::drain
