#include "claims/arbiter.hpp"

#include <algorithm>
#include <functional>

namespace draino::drain {
namespace {

std::vector<const Claim*> pointersTo(const std::vector<Claim>& claims) {
  std::vector<const Claim*> pointers;
  pointers.reserve(claims.size() + 2);
  for (const Claim& claim : claims) pointers.push_back(&claim);
  return pointers;
}

/// A roll leaves a node with a fault alone, but whoever asks for it by name does not.
std::vector<const Claim*> contendersForFreeNode(const Claims& claims) {
  if (claims.faults.empty()) return claims.adoption ? std::vector{&claims.adoption} : pointersTo(claims.planned);
  std::vector<const Claim*> contenders = pointersTo(claims.faults);
  if (claims.request() != nullptr) contenders.push_back(claims.request());
  return contenders;
}

/// No other roll is among them: that waits until the node is back in service.
std::vector<const Claim*> contendersForTakenNode(const NodeView& view, const Claims& claims) {
  const model::Record& record = *view.record();
  const Claim& owner = claims.owner;
  // Or a stranger could end a quarantine or a repair, by taking the node and letting it go.
  if (owner.fires() && (record.quarantined || record.awaitsRepair() || !record.retryFor.empty())) return {&owner};
  std::vector<const Claim*> contenders = pointersTo(claims.faults);
  if (owner.fires() && owner.kind != ClaimKind::Fault) {
    // A request that may take a node from a fault goes before it, or each would take the node from the other for ever.
    const std::string& ns = owner.settings().ns;
    const auto yields = [&](const Claim* fault) {
      return owner.kind == ClaimKind::Request && (ns.empty() || ns == fault->settings().ns);
    };
    contenders.insert(std::ranges::stable_partition(contenders, std::not_fn(yields)).begin(), &owner);
  }
  if (requestMayTakeOver(view, claims) && !claims.request()->owns(record)) contenders.push_back(claims.request());
  return contenders;
}

}  // namespace

std::vector<const Claim*> contendersFor(const NodeView& view, const Claims& claims) {
  return view.record() == nullptr ? contendersForFreeNode(claims) : contendersForTakenNode(view, claims);
}

const Claim& leadingClaim(const Claims& claims) {
  if (claims.owner) return claims.owner;
  if (!claims.faults.empty()) return claims.faults.front();
  return claims.planned.empty() ? claims.dryRun : claims.planned.front();
}

// A tenant's request takes no node from another namespace that still wants it.
bool requestMayTakeOver(const NodeView& view, const Claims& claims) {
  if (claims.request() == nullptr) return false;
  const std::string& ns = claims.request()->settings().ns;
  return ns.empty() || ns == tenantOf(view.record()->policy) || (claims.faults.empty() && !claims.owner.fires());
}

bool requestBeginsNewCordon(const NodeView& view, const Claims& claims) {
  if (!requestMayTakeOver(view, claims)) return false;
  const model::Record& record = *view.record();
  const Claim& request = *claims.request();
  const bool resting = view.state() != model::NodeState::Cordoned || record.isAt(model::stages::kFailed);
  if (!resting || record.isAt(model::stages::kEscalating)) return false;
  // Only release ends a quarantine. A failed repair gives way to a request that brings an action of its own.
  if (record.quarantined || (record.awaitsRepair() && request.settings().afterDrain.empty())) return false;
  return request.owns(record) ? record.request != view.node().maintenance.request->id
                              : kindOf(record) == ClaimKind::Fault || record.awaitsRepair();
}

std::vector<const BoundPolicy*> heirsOf(const NodeView& view, const std::string& id) {
  const BoundPolicy* named = view.policyNamed(id);
  if (model::isRequestPolicy(id) || (named != nullptr && named->acts())) return {};
  std::vector<const BoundPolicy*> heirs = view.policies();
  std::erase_if(heirs, [&](const BoundPolicy* each) {
    return !each->acts() || each->spec->ns != tenantOf(id) || !each->spec->hasPlannedTrigger();
  });
  return heirs;
}

std::vector<const Claim*> successorsIn(const Claims& claims) {
  std::vector<const Claim*> successors = pointersTo(claims.faults);
  std::erase_if(successors, std::mem_fn(&Claim::kept));
  return successors;
}

Turn turnOf(const NodeView& view, const Claim& claim) {
  Turn turn;
  // A fault waits for no other node, and a request is for the nodes that it names.
  if (!view.tracked().group || claim.kind != ClaimKind::Planned) return turn;
  const auto isForClaim = [&](const model::Rare<model::Record>& record) { return record && claim.owns(*record); };
  const auto takesForClaim = [&](const PendingWrites::Attempt& attempt) { return isForClaim(attempt.patch.record); };
  for (const std::string& name : *view.tracked().group) {
    const std::optional<NodeView> other = name == view.node().name ? std::nullopt : view.of(name);
    if (!other || !other->hasProgress()) continue;
    if (isForClaim(other->node().record) || std::ranges::any_of(other->progress().writes.attempts(), takesForClaim)) {
      turn.begun = true;
    } else if (!other->node().record) {
      // A turn never takes a node that the work would not take by itself.
      const Claims claims = readClaims(*other);
      if (std::ranges::count(contendersForFreeNode(claims), claim.policy, &Claim::policy) > 0 && claims.faults.empty())
        turn.others.push_back(name);
    }
  }
  return turn;
}

}  // namespace draino::drain
