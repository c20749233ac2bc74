#include "claims/claim.hpp"

#include <fmt/format.h>

#include <array>

#include "claims/triggers/condition.hpp"
#include "claims/triggers/heartbeat.hpp"
#include "claims/triggers/legacy_cordon.hpp"
#include "claims/triggers/node_age.hpp"
#include "claims/triggers/notice.hpp"
#include "claims/triggers/outdated.hpp"
#include "claims/triggers/request.hpp"
#include "claims/triggers/roll.hpp"
#include "claims/triggers/supposed.hpp"
#include "claims/triggers/taint.hpp"

namespace draino::drain {
namespace {

/// What a trigger stands for.
enum class Means : std::uint8_t { Fault, Planned, AsPolicySays, Notice };

struct TriggerRow {
  Trigger trigger;
  Means means = Means::Fault;
};

constexpr auto kTriggers = std::to_array<TriggerRow>({
    {triggers::condition, Means::AsPolicySays},
    {triggers::taint, Means::AsPolicySays},
    {triggers::heartbeat},
    {triggers::unknownCondition, Means::AsPolicySays},
    {triggers::legacyCordon},
    {triggers::request, Means::Planned},
    {triggers::roll, Means::Planned},
    {triggers::nodeAge, Means::Planned},
    {triggers::outdated, Means::Planned},
    {triggers::notice, Means::Notice},
    // Last, since it fires only where no other does.
    {triggers::supposed},
});

bool bearsOnRepair(const model::Record& record, const BoundPolicy& policy) {
  return policy.spec->isPlatform() || policy.spec->ns == tenantOf(record.policy);
}

void keep(Claim& claim, const char* cause) {
  if (claim.fires()) return;
  claim.signal = Signal::Firing;
  claim.kept = true;
  claim.fired = {cause};
}

/// A quarantine, or a repair that has not worked, keeps the node whatever its owner's triggers say. Work that ends with
/// its action is over once that has worked, even if there is more to come.
void applyRecord(const model::Record& record, Claim& own) {
  if (own.work().endsWithAction && record.isAt(model::stages::kSucceeded)) {
    own = {own.policy, own.kind};
  } else if (record.quarantined || record.awaitsRepair()) {
    keep(own, record.quarantined ? "quarantine" : "afterDrain");
  }
}

/// Many clusters have no zones, so the default is worth no warning.
bool lacksWaveLabel(const NodeView& view, const policy::Policy& policy) {
  return !policy.waveLabel.empty() && policy.waveLabel != model::names::kZone && policy.hasPlannedTrigger() &&
         !view.node().labels.has(policy.waveLabel);
}

/// `kind` is that of the policy's claim for work that is no fault.
void addPolicy(const NodeView& view, const BoundPolicy& policy, ClaimKind kind, Claims& all) {
  Claim fault{&policy, ClaimKind::Fault};
  Claim planned{&policy, kind};
  Claim notice{&policy, ClaimKind::Notice};
  for (const auto& [trigger, means] : kTriggers) {
    const bool plans = means == Means::Planned || (means == Means::AsPolicySays && policy.spec->planned);
    trigger(view, policy, means == Means::Notice ? notice : plans ? planned : fault);
  }
  if (policy.standing == BoundPolicy::Standing::Own) {
    if (lacksWaveLabel(view, *policy.spec)) all.counts.emplace_back(Count::Unlabelled, policy.id);
    if (notice.isPending()) all.noticeError = notice.pending;
  }
  all.silent |= fault.silent;
  all.needsLeaseRead |= fault.needsLeaseRead;
  if (!policy.acts()) {
    // A dry run is where a mistake in a test should come to light.
    std::ranges::copy_if(planned.counts, std::back_inserter(all.counts),
                         [](const Counter& each) { return each.first == Count::Incomparable; });
    Claim& claim = fault.fires() ? fault : notice.fires() ? notice : planned;
    if (policy.standing == BoundPolicy::Standing::Own && claim.fires() && !all.dryRun) all.dryRun = std::move(claim);
    return;
  }
  all.unwell |= fault.unwell;
  all.counts.insert(all.counts.end(), planned.counts.begin(), planned.counts.end());
  all.plannedPending |= planned.isPending();
  if (planned.fires()) all.planned.push_back(planned);
  if (planned.fires()) all.counts.emplace_back(Count::PolicyDue, policy.id);
  if (notice.fires()) all.notices.push_back(notice);
  if (const model::Record* record = view.record()) {
    if (bearsOnRepair(*record, policy)) all.ownFault = std::max(all.ownFault, fault.signal);
    if (record->policy == policy.id) {
      const ClaimKind recorded = kindOf(*record);
      Claim& own = recorded == ClaimKind::Fault ? fault : recorded == ClaimKind::Notice ? notice : planned;
      applyRecord(*record, own);
      all.owner = own;
    } else if (record->quarantinedFor == policy.id) {
      keep(fault, "quarantine");
    }
  }
  if (fault.fires()) {
    all.faults.push_back(std::move(fault));
  } else if (fault.isPending() && !all.pending) {
    all.pending = std::move(fault);
  }
}

}  // namespace

void Claim::fire(std::string trigger, model::Duration duration) {
  signal = Signal::Firing;
  unwell = true;
  fired.push_back(std::move(trigger));
  longest = std::max(longest, duration);
}

void Claim::plan(std::string trigger, std::string doneKey) {
  signal = Signal::Firing;
  fired.push_back(std::move(trigger));
  if (!doneKey.empty()) doneKeys.push_back(std::move(doneKey));
}

void Claim::pend(std::string cause) {
  if (signal != Signal::Clear) return;
  signal = Signal::Pending;
  pending = std::move(cause);
}

std::string Claim::firedText() const {
  return fmt::format("{}", fmt::join(fired, "; "));
}

bool Claim::needsRoom() const {
  const policy::CapacityCheck check = settings().capacityCheck;
  return check == policy::CapacityCheck::Require || (check == policy::CapacityCheck::Prefer && !work().urgent);
}

bool requestHasLostGrant(const NodeView& view) {
  const model::Rare<model::DrainRequest>& request = view.node().maintenance.request;
  if (!request || request->ns.empty() || view.settings().configName.empty() || view.isForeign(request->ns))
    return false;
  return view.requestSettings() == nullptr || (view.settings().action(request->then) != nullptr &&
                                               !view.namespaceSettings(request->ns).actions.allows(request->then));
}

Claims readClaims(const NodeView& view) {
  Claims all{.adoption = {triggers::adopterOf(view)}};
  if (const BoundPolicy* request = view.requestSettings()) addPolicy(view, *request, ClaimKind::Request, all);
  for (const BoundPolicy* policy : view.policies()) addPolicy(view, *policy, ClaimKind::Planned, all);
  return all;
}

}  // namespace draino::drain
