#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "pods/filters.hpp"
#include "pods/filters/kinds.hpp"
#include "pods/preparations/surge.hpp"
#include "preview/previewed_node.hpp"

namespace draino::drain {
namespace {

using Remedy = Impediment::Remedy;

constexpr const char* kLiftProtection = "lift the protection if the pod may go";

/// By the names that Istio, Linkerd and Vault give. Any other may hold data in another namespace, so it is not
/// suggested for scratchVolumes.
bool isInjected(const std::string& volume) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"istio-", "workload-socket", "workload-certs", "credential-socket", "linkerd-",
                                       "vault-", "home-init", "home-sidecar"});
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return volume.starts_with(start); });
}

Impediment ofEmptyDirs(const NodeView& view, const PreviewState& preview, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  std::vector<std::string> volumes = filters::unsafeEmptyDirs(view, pod);
  std::string cause = fmt::format("{}: {}", verdict.reason, fmt::join(volumes, ", "));
  // A tenant needs a policy to put scratchVolumes in.
  const bool maySet = !preview.forTenant || !view.policiesOf(pod.ns()).empty();
  if (!std::ranges::all_of(volumes, isInjected)) {
    return {std::move(cause), Remedy::Evict, "what its emptyDir volumes hold is lost when it is evicted"};
  }
  if (!maySet || pod.shape->controllerKind.empty()) return {std::move(cause), Remedy::Evict};
  return {std::move(cause), Remedy::ScratchVolumes, "", std::move(volumes)};
}

Impediment ofFilter(const NodeView& view, const PreviewState& preview, const PodVerdict& verdict) {
  std::string cause = preview.forTenant ? verdict.reasonForOwner() : verdict.reason;
  // Under --protection-limit a rule on kinds gives the reason, and `evict: true` would undo the protection.
  if (!verdict.workload.evict.value_or(true) && verdict.keptBy == KeptBy::Kind) {
    return {"protected by workloads (evict: false); " + cause, Remedy::None, kLiftProtection};
  }
  if (verdict.keptBy == KeptBy::Flags)
    return {std::move(cause), Remedy::None, "the service's flags protect it: move it by hand"};
  switch (verdict.obstacle.kind) {
    case Obstacle::Kind::StatefulSet: return {std::move(cause), Remedy::Evict};
    case Obstacle::Kind::EmptyDir: return ofEmptyDirs(view, preview, verdict);
    case Obstacle::Kind::Unreplicated:
      return {std::move(cause), Remedy::Evict, "nothing replaces it once it is evicted"};
    case Obstacle::Kind::Protected: return {std::move(cause), Remedy::None, kLiftProtection};
    default: return {std::move(cause), Remedy::None, "no setting mends this: move it by hand"};
  }
}

std::optional<Impediment> ofBudget(const NodeView& view, const PodVerdict& verdict) {
  const PdbCheck check = view.pdbCheck(*verdict.pod);
  if (check.allows || preparations::surgesPastBudget(view, verdict, check)) return std::nullopt;
  if (check.names.size() > 1) return Impediment{check.refusal, Remedy::None, "leave it under only one of the budgets"};
  if (!check.forever) return Impediment{check.refusal, Remedy::None, "mend the budget's pods that are not Ready"};
  const std::string obstacle = preparations::surgeObstacle(view, *verdict.pod);
  if (obstacle.empty()) return Impediment{check.refusal, verdict.workload.surges() ? Remedy::PodPatch : Remedy::Surge};
  return Impediment{check.refusal, Remedy::None,
                    "let the budget allow one disruption, as with maxUnavailable: 1; it cannot surge, as " + obstacle};
}

/// `evict: true` would lift what keeps it, so whatever it would meet next is worth telling too.
bool mayBeLetGo(const PodVerdict& verdict) {
  return verdict.action == PodAction::Evict || verdict.keptBy == KeptBy::Kind;
}

Impediment ofShortfall(const PreviewedNode& node, const capacity::PodPlacement& placed, bool waitsForRoom) {
  const char* advice =
      placed.verdict == capacity::Verdict::Pinned ? "no other node can run it" : "add a node that it fits on";
  return {
      .cause = node.describeShortfall(placed),
      .advice = fmt::format("{}{}", advice, waitsForRoom ? "" : "; as things are it is evicted, and may stay Pending"),
      .stopsDrain = waitsForRoom,
      .missingKind = placed.shortfall->missingKind};
}

}  // namespace

std::optional<std::vector<AuditedPod>> auditNode(const ServiceState& service, PreviewState& preview,
                                                 const std::string& node) {
  const PreviewedNode previewed(service, preview, node);
  const NodeView& view = previewed.view();
  const auto ofTenant = [&](const BoundPolicy* policy) { return policy->spec->ns == preview.ns; };
  if (!preview.ns.empty() && view.pods().empty() && std::ranges::none_of(view.policies(), ofTenant))
    return std::nullopt;

  const Claim claim = previewed.claim();
  const bool requiresRoom = claim.needsRoom();
  std::vector<AuditedPod> audited;
  std::vector<PodPtr> moving;
  // For each of `moving`, its place in `audited`, and whether its drain would wait for room.
  std::vector<std::pair<std::size_t, bool>> origins;
  for (const PodPtr& pod : view.pods()) {
    std::vector<Impediment>& impediments = audited.emplace_back(AuditedPod{pod}).impediments;
    const PodVerdict verdict = judgePod(view, *claim.policy, pod, Purpose::Drain);
    if (!verdict.occupies || pod->deleteBy) continue;
    if (verdict.action != PodAction::Evict) impediments.push_back(ofFilter(view, preview, verdict));
    if (!mayBeLetGo(verdict)) continue;
    if (auto impediment = ofBudget(view, verdict)) impediments.push_back(std::move(*impediment));
    moving.push_back(pod);
    origins.emplace_back(audited.size() - 1, requiresRoom || preparations::willSurge(view, verdict));
  }
  const capacity::Placement placement = previewed.place(moving);
  for (std::size_t index = 0; index < placement.pods.size(); ++index) {
    const capacity::PodPlacement& placed = placement.pods[index];
    const auto [origin, waitsForRoom] = origins[index];
    if (!placed.shortfall || (placed.verdict == capacity::Verdict::Unknown && !requiresRoom)) continue;
    audited[origin].impediments.push_back(ofShortfall(previewed, placed, waitsForRoom));
  }
  return audited;
}

}  // namespace draino::drain
