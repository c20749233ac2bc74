#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "claims/actions.hpp"
#include "pods/availability.hpp"
#include "pods/filters/kinds.hpp"
#include "pods/misfits.hpp"
#include "pods/outages.hpp"
#include "pods/preparations/surge.hpp"
#include "pods/under_action.hpp"
#include "preview/previewed_node.hpp"
#include "preview/settings.hpp"

namespace draino::drain {
namespace {

using Remedy = Impediment::Remedy;

constexpr const char* kMendPods = "mend the budget's pods that are not Ready";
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
  if (!check.closed && onlyAwaitsReplacement(view, verdict)) return std::nullopt;
  if (!check.forever || check.lacksPods) return Impediment{check.refusal, Remedy::None, kMendPods};
  const std::string obstacle = preparations::surgeObstacle(view, *verdict.pod);
  // Planned work surges with no key, but a fault does not.
  const bool lacksOnlyFlag = verdict.workload.surges();
  if (obstacle.empty()) return Impediment{check.refusal, lacksOnlyFlag ? Remedy::PodPatch : Remedy::Surge};
  const bool mayHaveOperator = verdict.planned && verdict.pod->shape->controllerKind != "ReplicaSet";
  const char* unless = mayHaveOperator ? ", unless an operator opens it on the cordon" : "";
  return Impediment{
      check.refusal, Remedy::None,
      fmt::format("let the budget allow one disruption, as with maxUnavailable: 1{}; it cannot surge, as {}", unless,
                  obstacle)};
}

std::optional<Impediment> ofRollout(const NodeView& view, const PodVerdict& verdict) {
  std::string why = whyWorkloadKeeps(view, verdict);
  if (why.empty() || onlyAwaitsReplacement(view, verdict)) return std::nullopt;
  return Impediment{std::move(why), Remedy::None, "mend the workload's pods that are not Ready, or give it a budget"};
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

/// One node's pods under one claim.
class NodeAudit {
 public:
  NodeAudit(const PreviewedNode& node, const PreviewState& preview, const Claim& claim, const AuditedGangs& gangs)
      : gangs_(gangs), node_(node), view_(node.view()), preview_(preview), claim_(claim) {
    std::vector<PodPtr> moving;
    for (const PodPtr& pod : view_.pods()) {
      const PodVerdict& verdict = verdicts_.emplace_back(judgePod(view_, claim, pod));
      // `evict: true` would lift what keeps it, so whatever it would meet next is worth telling too.
      const bool mayBeLetGo = verdict.action == PodAction::Evict || verdict.keptBy == KeptBy::Kind;
      if (verdict.occupies && !pod->deleteBy && mayBeLetGo) moving.push_back(pod);
    }
    for (const capacity::PodPlacement& placed : node.place(moving).pods) placements_[placed.pod->uid] = placed;
    pinnedBeyondSpare_ = pinnedBeyondSpare(view_, verdicts_);
  }

  std::vector<AuditedPod> pods() const {
    std::vector<AuditedPod> audited;
    Misfits misfits(view_);
    for (const PodVerdict& verdict : verdicts_) {
      AuditedPod& pod = audited.emplace_back(AuditedPod{verdict.pod});
      pod.workload = verdict.isInGang() ? view_.gangs().of(*verdict.pod)->name : model::workloadName(*verdict.pod);
      addImpediments(verdict, misfits, pod.impediments);
      pod.mayComeBack = toleratesCordon(*verdict.pod) && preparations::willSurge(view_, verdict);
      pod.settings = settingsFor(view_, preview_, claim_, verdict, pod.impediments);
    }
    return audited;
  }

  /// `claim` may be for another kind of work. The settings that spare a workload its outage are added.
  void addOutages(const Claim& claim, AuditedNode& node) const {
    std::vector<PodVerdict> verdicts;
    for (const PodPtr& pod : view_.pods()) verdicts.push_back(judgePod(view_, claim, pod));
    const bool mayPatch = view_.settings().allowPodPatch;
    if (!claim.settings().skipDrain && (claim.work().urgent || !anyStays(claim, verdicts)))
      (isHeldForRoom(claim) ? node.outagesWithRoom : node.outages) = outagesOf(view_, claim, verdicts, mayPatch);

    for (PodVerdict& verdict : verdicts) {
      if (verdict.keptBy == KeptBy::Kind && verdict.workload.evict.value_or(true)) verdict.action = PodAction::Evict;
    }
    if (!claim.work().urgent && anyStays(claim, verdicts)) return;
    node.outagesLeft = outagesOf(view_, claim, verdicts, true);
    for (const Outage& outage : mayPatch ? std::vector<Outage>() : outagesOf(view_, claim, verdicts, false)) {
      const auto isSame = [&](const Outage& left) { return left.ns == outage.ns && left.workload == outage.workload; };
      const auto hasIt = [&](const AuditedPod& each) {
        return each.pod->ns() == outage.ns && each.workload == outage.workload;
      };
      if (std::ranges::none_of(node.outagesLeft, isSame))
        std::ranges::find_if(node.pods, hasIt)->settings.insert({Setting::Key::AllowPodPatch});
    }
  }

 private:
  void addImpediments(const PodVerdict& verdict, Misfits& misfits, std::vector<Impediment>& impediments) const {
    if (keepsAction(claim_, verdict)) impediments.push_back({verdict.reasonForOwner(), Remedy::None, kLiftProtection});
    if (!verdict.occupies || verdict.pod->deleteBy) return;
    if (verdict.action != PodAction::Evict) {
      impediments.push_back(ofFilter(view_, preview_, verdict));
      impediments.back().stopsDrain = !verdict.planned || !goesInTheEnd(verdict);
    }
    if (const Hold* hold = holdOfGang(verdict)) {
      impediments.push_back({describeWithPods(hold->reason, hold->pods, std::nullopt), Remedy::None,
                             "do as the cause says, or let its pods go one by one with workloads: [{gang: false}]"});
    }
    const auto placed = placements_.find(verdict.pod->uid);
    if (placed == placements_.end() || holdOfGang(verdict) != nullptr) return;
    for (const auto& ofWorkload : {ofBudget, ofRollout}) {
      if (std::optional<Impediment> impediment = ofWorkload(view_, verdict))
        impediments.push_back(std::move(*impediment));
    }
    if (placed->second.shortfall && !verdict.needsNoRoom()) addShortfall(verdict, placed->second, misfits, impediments);
  }

  void addShortfall(const PodVerdict& verdict, const capacity::PodPlacement& placed, Misfits& misfits,
                    std::vector<Impediment>& impediments) const {
    const bool surges = preparations::willSurge(view_, verdict);
    const bool inDoubt = placed.verdict == capacity::Verdict::Unknown;
    if (!verdict.planned) {
      if (!inDoubt || claim_.needsRoom())
        impediments.push_back(ofShortfall(node_, placed, claim_.needsRoom() || surges));
      return;
    }
    if (!isMisfit(placed)) {
      for (const PodReport& kept : pinnedBeyondSpare_) {
        if (kept.ns == verdict.pod->ns() && kept.name == verdict.pod->name)
          impediments.push_back({kept.reason, Remedy::None, "give it a budget that lets them go together"});
      }
      return;
    }
    const Misfit misfit = misfits.judge(verdict, surges);
    if (inDoubt && misfit != Misfit::HoldsNode) return;
    impediments.push_back(ofShortfall(node_, placed, misfit != Misfit::StaysPending));
    impediments.back().holdsForRoom = misfit == Misfit::HoldsNode;
    impediments.back().goesWithNoSurge =
        !verdict.workload.surge && couldSurge(view_, verdict, true) && preparations::needsSurge(view_, verdict) &&
        !view_.pdbCheck(*verdict.pod).closed && Misfits(view_).judge(verdict, false) == Misfit::StaysPending;
  }

  const Hold* holdOfGang(const PodVerdict& verdict) const {
    const auto found = verdict.isInGang() ? gangs_.holds.find(verdict.planned->gang) : gangs_.holds.end();
    return found == gangs_.holds.end() ? nullptr : &found->second;
  }

  bool keepsAction(const Claim& claim, const PodVerdict& verdict) const {
    return verdict.planned && isProtectedInPlace(verdict) && verdict.limitText.empty() &&
           !actionsOf(view_, claim).actions.empty();
  }

  /// As the gate podsStay has it.
  bool anyStays(const Claim& claim, const std::vector<PodVerdict>& verdicts) const {
    const auto stays = [&](const PodVerdict& each) {
      if (!each.occupies || each.action != PodAction::Evict)
        return keepsAction(claim, each) || (each.occupies && !goesInTheEnd(each));
      return view_.pdbCheck(*each.pod).names.size() > 1 || holdOfGang(each) != nullptr;
    };
    return std::ranges::any_of(verdicts, stays) || !pinnedBeyondSpare(view_, verdicts).empty();
  }

  bool isHeldForRoom(const Claim& claim) const {
    capacity::Placement placement;
    for (const PodPtr& pod : podsToMove(view_, claim)) {
      if (placements_.contains(pod->uid)) placement.pods.push_back(placements_.at(pod->uid));
    }
    return worstMisfit(view_, claim, placement) == Misfit::HoldsNode;
  }

  const AuditedGangs& gangs_;
  const PreviewedNode& node_;
  const NodeView& view_;
  const PreviewState& preview_;
  const Claim& claim_;
  std::vector<PodVerdict> verdicts_;
  std::vector<PodReport> pinnedBeyondSpare_;
  /// By UID, of the pods that may be let go.
  std::map<std::string, capacity::PodPlacement> placements_;
};

}  // namespace

std::optional<AuditedNode> auditNode(const ServiceState& service, PreviewState& preview, const std::string& node) {
  const PreviewedNode previewed(service, preview, node);
  const NodeView& view = previewed.view();
  const auto ofTenant = [&](const BoundPolicy* policy) { return policy->spec->ns == preview.ns; };
  if (!preview.ns.empty() && view.pods().empty() && std::ranges::none_of(view.policies(), ofTenant))
    return std::nullopt;

  Claim claim = previewed.claim();
  // With no policy, only a request can drain the node.
  if (claim.policy->id == kStandInId) claim.kind = ClaimKind::Request;
  static const AuditedGangs none;
  const std::string& id = claim.policy->id;
  const bool hasGangs = claim.kind == ClaimKind::Planned && view.gangs().anyOn(node);
  if (hasGangs && !preview.gangs.contains(id)) preview.gangs[id] = auditGangs(service, *claim.policy, preview.ns);
  const AuditedGangs& gangs = hasGangs ? preview.gangs.at(id) : none;
  const NodeAudit audit(previewed, preview, claim, gangs);
  AuditedNode audited{audit.pods()};
  if (gangs.reports.contains(node)) audited.gangs = gangs.reports.at(node);
  audit.addOutages(claim.fires() || !claim.work().urgent ? claim : Claim{claim.policy, ClaimKind::Planned}, audited);
  return audited;
}

}  // namespace draino::drain
