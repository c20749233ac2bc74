// Who wants a node, and why. Triggers and requests make claims, the arbiter ranks them, and all else reads the winner.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "claims/kinds.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

enum class Signal : std::uint8_t {
  Clear,
  /// Not known to be clear, and not yet long enough to fire. It neither starts nor ends anything.
  Pending,
  Firing,
};

/// What sets one node's turn apart from the others of its work.
struct Turn {
  /// Null unless the node has yet to be taken, and goes together with the other nodes of its gangs.
  GangPlanPtr gangs;
  /// Its drain would wait for pods to finish.
  bool hasJobs = false;
  /// The pods that it has left have nowhere to go, so no other node may be away meanwhile.
  bool goesAlone = false;

  /// Another of its nodes has been taken already.
  bool begun() const { return gangs && gangs->begun; }
  /// This node asks the limits for all its nodes.
  bool asksForAll() const { return gangs && !gangs->begun; }
  std::size_t cordons() const { return asksForAll() ? gangs->demand.cordons : 1; }
  std::span<const std::string> nodes() const { return gangs ? gangs->nodes : std::span<const std::string>(); }
  Burden burden() const { return gangs ? Burden::Gang : hasJobs ? Burden::Jobs : Burden::None; }
};

/// One policy's wish for one node, for one kind of work. It must not outlive any change of the policies.
struct Claim {
  /// The holder and its settings. If null, this is no claim.
  const BoundPolicy* policy = nullptr;
  ClaimKind kind = ClaimKind::Fault;
  Signal signal = Signal::Clear;
  Turn turn;
  /// The triggers that fire, as the policy spells them.
  std::vector<std::string> fired;
  /// The conditions among them, as planetlabs/draino lists them.
  std::string legacyConditions;
  /// How long the slowest of them had to last, which is the default of uncordonAfter.
  model::Duration longest{};
  /// What a Pending signal waits for.
  std::string pending;
  /// The keys that `draino/done` gains once the node has had its turn.
  std::vector<std::string> doneKeys;
  /// It fires only because the record keeps the node, as in a quarantine.
  bool kept = false;

  // What the triggers have found out on the way.
  /// One fires, or will once its condition has lasted. The node takes no pods.
  bool unwell = false;
  /// For the zone's breaker.
  bool silent = false;
  /// The node seems silent, and no fresh read has confirmed that.
  bool needsLeaseRead = false;
  Usage counts;

  // For triggers.
  void fire(std::string trigger, model::Duration duration = {});
  /// The same, on a node with which nothing is wrong.
  void plan(std::string trigger, std::string doneKey = {});
  void pend(std::string cause);

  explicit operator bool() const { return policy != nullptr; }
  bool fires() const { return signal == Signal::Firing; }
  bool isPending() const { return signal == Signal::Pending; }
  const policy::Policy& settings() const { return *policy->spec; }
  const KindOfWork& work() const { return workOf(kind); }
  /// Whether the node's cordon is for this policy, and for this kind of work.
  bool owns(const model::Record& record) const { return record.policy == policy->id && kindOf(record) == kind; }
  /// The platform's, or an admin's request.
  bool isAdmins() const { return settings().isPlatform(); }
  bool onlyDrainsOnRequest() const { return kind == ClaimKind::Request && settings().afterDrain.empty(); }
  /// A notice has no action, whatever its policy has for other work.
  bool mayAct() const { return !work().onlyDrains && !settings().afterDrain.empty(); }
  /// Whether its drain waits until the pods are known to fit elsewhere.
  bool needsRoom() const;
  std::string firedText() const;
};

/// A trigger looks at one of the policy's keys, and calls fire(), plan() or pend() unless the node is clear of it.
using Trigger = void (*)(const NodeView& view, const BoundPolicy& policy, Claim& claim);

/// Every claim on one node. Only the arbiter chooses among them.
struct Claims {
  /// That of the policy that the record names, if it still acts on the node. It need not fire.
  Claim owner;
  /// Those that fire, by the rank of their policies. A request is the first of `planned`.
  std::vector<Claim> faults;
  std::vector<Claim> planned;
  std::vector<Claim> notices;
  /// Why the time of a notice cannot be read, if any policy heeds them.
  std::string noticeError;
  /// The first fault that is Pending, and the first claim of a dry run that fires.
  Claim pending;
  Claim dryRun;
  /// On the cordon that planetlabs/draino left.
  Claim adoption;
  bool plannedPending = false;
  /// The worst among the faults of the owner's namespace and of the platform. No stranger can fail a repair.
  Signal ownFault = Signal::Clear;
  /// These add up what the single claims have found.
  Usage counts;
  bool unwell = false;
  bool silent = false;
  bool needsLeaseRead = false;

  bool allClear() const { return faults.empty() && !pending; }
  /// Nothing keeps the node. Work that shares no cordon found it in service, and waits for no stranger's triggers.
  bool areClearFor(const model::Record& record) const {
    return workOf(record).sharesCordon ? allClear() : ownFault == Signal::Clear && owner.signal == Signal::Clear;
  }
  /// Null unless the node has a request that acts.
  const Claim* request() const {
    return !planned.empty() && planned.front().kind == ClaimKind::Request ? &planned.front() : nullptr;
  }
};

Claims readClaims(const NodeView& view);

/// A tenant's request ends with its grant of the node or of the action, and no later grant brings it back.
bool requestHasLostGrant(const NodeView& view);

inline Reason lackOfRoom(const Claim& claim) {
  return {Why::Capacity, std::string(claim.work().urgent ? "capacityCheck is require" : "planned work waits for room") +
                             ", and not every pod is known to fit elsewhere"};
}

inline model::Instant endOfStartup(const NodeView& view) {
  return view.tracked().joinedAt + view.settings().limits.nodeStartupGracePeriod;
}

}  // namespace draino::drain
