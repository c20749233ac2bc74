#include "claims/arbiter.hpp"

#include <algorithm>
#include <functional>

#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

std::vector<const Claim*> pointersTo(const std::vector<Claim>& claims) {
  std::vector<const Claim*> pointers;
  pointers.reserve(claims.size() + 2);
  for (const Claim& claim : claims) pointers.push_back(&claim);
  return pointers;
}

const Claim* platformsIn(const std::vector<Claim>& claims) {
  const auto found = std::ranges::find_if(
      claims, [](const Claim& each) { return each.isAdmins() && each.kind != ClaimKind::Request; });
  return found == claims.end() ? nullptr : &*found;
}

/// Otherwise a tenant's drain serves the platform as well as its own would.
bool repairsOrQuarantines(const Claim& fault) {
  const policy::Policy& settings = fault.settings();
  return !settings.skipDrain && (!settings.afterDrain.empty() || settings.quarantine);
}

/// A roll leaves a node with a fault alone, but whoever asks for it by name does not. Nor can a tenant's trigger keep
/// the platform's work away.
std::vector<const Claim*> contendersForFreeNode(const Claims& claims) {
  if (claims.faults.empty() && claims.adoption) {
    return claims.request() == nullptr ? std::vector{&claims.adoption}
                                       : std::vector{&claims.adoption, claims.request()};
  }
  std::vector<const Claim*> contenders = pointersTo(claims.faults.empty() ? claims.planned : claims.faults);
  if (claims.faults.empty()) {
    // A node that is about to go is not worth patching.
    const std::vector<const Claim*> notices = pointersTo(claims.notices);
    contenders.insert(contenders.begin() + (claims.request() != nullptr ? 1 : 0), notices.begin(), notices.end());
    std::ranges::stable_partition(contenders, &Claim::isAdmins);
    return contenders;
  }
  if (claims.request() != nullptr) contenders.push_back(claims.request());
  if (const Claim* planned = platformsIn(claims.planned); planned != nullptr && platformsIn(claims.faults) == nullptr)
    contenders.push_back(planned);
  return contenders;
}

/// No other roll is among them: that waits until the node is back in service.
std::vector<const Claim*> contendersForTakenNode(const NodeView& view, const Claims& claims) {
  const model::Record& record = *view.record();
  const Claim& owner = claims.owner;
  std::vector<const Claim*> contenders = pointersTo(claims.faults);
  // Or a stranger could end a quarantine or a repair, by taking the node and letting it go.
  if (record.quarantined || record.awaitsRepair()) {
    if (owner.fires()) return {&owner};
    // Its policy is gone. Another tenant's fault carries it on, in the same cordon.
    if (!workOf(record).sharesCordon || tenantOf(record.policy).empty()) contenders.clear();
    return contenders;
  }
  // A tenant's new drain would be taken back as soon as it is stuck, and --protection-limit would start anew each time.
  if (owner.fires() && owner.kind == ClaimKind::Fault && owner.isAdmins() &&
      (repairsOrQuarantines(owner) || record.drainStartedAt))
    return {&owner};
  if (owner.fires() && owner.kind != ClaimKind::Fault) {
    // What may take a node from a fault goes before it, or each would take the node from the other for ever.
    const std::string& ns = owner.settings().ns;
    const auto yields = [&](const Claim* fault) {
      if (owner.kind == ClaimKind::Request) return ns.empty() || ns == fault->settings().ns;
      return ns.empty() && !fault->isAdmins();
    };
    contenders.insert(std::ranges::stable_partition(contenders, std::not_fn(yields)).begin(), &owner);
  }
  if (requestMayTakeOver(view, claims) && !claims.request()->owns(record)) contenders.push_back(claims.request());
  // The same mark may be listed as a fault too, which waits for the drainBuffer.
  if (const Claim* notice = noticeOver(claims, record); notice != nullptr && kindOf(record) == ClaimKind::Fault)
    contenders.push_back(notice);
  return contenders;
}

}  // namespace

std::vector<const Claim*> contendersFor(const NodeView& view, const Claims& claims) {
  return view.record() == nullptr ? contendersForFreeNode(claims) : contendersForTakenNode(view, claims);
}

const Claim& leadingClaim(const Claims& claims) {
  if (claims.owner) return claims.owner;
  if (!claims.faults.empty()) return claims.faults.front();
  if (!claims.notices.empty() && claims.request() == nullptr) return claims.notices.front();
  return claims.planned.empty() ? claims.dryRun : claims.planned.front();
}

const Claim* noticeOver(const Claims& claims, const model::Record& record) {
  const auto found = std::ranges::find_if(claims.notices, [&](const Claim& notice) {
    const std::string& ns = notice.settings().ns;
    return ns.empty() || (ns == tenantOf(record.policy) && platformsIn(claims.faults) == nullptr);
  });
  return found == claims.notices.end() || record.repair || record.isAlsoKeptByOthers() ? nullptr : &*found;
}

const Claim* outrankingClaim(const NodeView& view, const Claims& claims) {
  const model::Record& record = *view.record();
  if (tenantOf(record.policy).empty() || record.isActing()) return nullptr;
  const Claim* fault = platformsIn(claims.faults);
  if (fault == nullptr) return isDraining(record.state) && !record.awaitsJobs ? nullptr : platformsIn(claims.planned);
  const bool stuck = record.state == model::NodeState::Blocked || record.state == model::NodeState::Incomplete;
  return repairsOrQuarantines(*fault) || (stuck && !fault->settings().skipDrain) ? fault : nullptr;
}

// Whoever takes a node can put it back. So a tenant's request takes none that another namespace keeps out of service.
bool requestMayTakeOver(const NodeView& view, const Claims& claims) {
  if (claims.request() == nullptr) return false;
  const std::string& ns = claims.request()->settings().ns;
  const model::Record& record = *view.record();
  if (ns.empty()) return true;
  if (ns == tenantOf(record.policy)) return !record.isAlsoKeptByOthers();
  const bool isOver = record.state == model::NodeState::Overridden ||
                      (kindOf(record) != ClaimKind::Fault && !record.awaitsRepair() && !hasFailedTurn(view, record));
  return isOver && claims.faults.empty() && !claims.owner.fires();
}

bool requestBeginsNewCordon(const NodeView& view, const Claims& claims) {
  if (!requestMayTakeOver(view, claims)) return false;
  const model::Record& record = *view.record();
  const Claim& request = *claims.request();
  const bool acts = !request.settings().afterDrain.empty();
  const bool outranks = request.isAdmins() && !tenantOf(record.policy).empty();
  if (view.state() == model::NodeState::Cordoned && !record.isAt(model::stages::kFailed)) return false;
  if (!outranks && (view.state() == model::NodeState::Blocked || record.isAt(model::stages::kEscalating))) return false;
  // Only release ends a quarantine, so a tenant's comes back after an admin's action.
  if (record.quarantined) return outranks && acts;
  // A failed turn or repair gives way to a request that brings an action of its own.
  if (record.awaitsRepair() || hasFailedTurn(view, record))
    return acts && (!request.owns(record) || record.request != view.node().maintenance.request->id);
  return request.owns(record) ? record.request != view.node().maintenance.request->id
                              : kindOf(record) == ClaimKind::Fault || outranks;
}

bool hasFailedTurn(const NodeView& view, const model::Record& record) {
  const model::TurnRecord* turn = turnOfRecord(view.node().maintenance.turns, record);
  return turn != nullptr && turn->stage == model::TurnStage::Failed;
}

std::vector<const Claim*> successorsIn(const Claims& claims) {
  std::vector<const Claim*> successors = pointersTo(claims.faults);
  std::erase_if(successors, std::mem_fn(&Claim::kept));
  const Claim* request = claims.request();
  if (request != nullptr && request->policy != claims.owner.policy) successors.push_back(request);
  return successors;
}

}  // namespace draino::drain
