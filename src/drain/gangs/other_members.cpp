#include "gangs/other_members.hpp"

#include <algorithm>
#include "pods/filters.hpp"

namespace draino::drain {

OtherMembers otherMembersOf(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy,
                            const GangSet& set) {
  const Claim claim{.policy = &policy, .kind = ClaimKind::Planned};
  OtherMembers others;
  for (const Gang* gang : set.gangs) {
    for (const PodPtr& pod : podsOf(*gang)) {
      const std::string& node = pod->node;
      if (std::ranges::binary_search(set.nodes, node) || !service.nodes.contains(node)) continue;
      const NodeView view(service, node, wakeups);
      const PodVerdict verdict = judgePod(view, claim, pod);
      others.timeToFinish = std::max(others.timeToFinish, verdict.planned->timeToFinish);
      if (verdict.obstacle.kind != Obstacle::Kind::Protected) continue;
      const std::optional<model::Duration>& limit = view.settings().protectionLimit;
      if (verdict.keptBy != KeptBy::Tenant || !limit)
        return {Hold({Why::GangHeld, "its gang has a protected pod on another node"}, {verdict.report()})};
      others.timeToFinish = std::max(others.timeToFinish, *limit);
    }
  }
  return others;
}

}  // namespace draino::drain
