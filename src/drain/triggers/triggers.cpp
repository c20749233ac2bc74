#include "triggers/triggers.hpp"

#include <fmt/format.h>

#include <array>

#include "triggers/condition.hpp"
#include "triggers/heartbeat.hpp"
#include "triggers/legacy_cordon.hpp"
#include "triggers/node_age.hpp"
#include "triggers/outdated.hpp"
#include "triggers/recorded.hpp"
#include "triggers/request.hpp"
#include "triggers/roll.hpp"
#include "triggers/supposed.hpp"
#include "triggers/taint.hpp"

namespace draino::drain {
namespace {

/// What a trigger stands for.
enum class Means : std::uint8_t { Fault, Planned, AsPolicySays };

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
    // Last, since it fires only where no other does.
    {triggers::supposed},
});

bool bearsOnRepair(const model::Record& record, const BoundPolicy& policy) {
  return policy.spec->isPlatform() || policy.spec->ns == tenantOf(record.policy) ||
         record.policy == model::requestPolicyId("");
}

void addPolicy(const NodeView& view, const BoundPolicy& policy, Triggers& all) {
  TriggerResult fault{.policy = &policy};
  TriggerResult planned{.policy = &policy, .planned = true};
  for (const auto& [trigger, means] : kTriggers) {
    const bool plans = means == Means::Planned || (means == Means::AsPolicySays && policy.spec->planned);
    trigger(view, policy, plans ? planned : fault);
  }
  all.silent |= fault.silent;
  all.needsLeaseRead |= fault.needsLeaseRead;
  if (!policy.acts()) {
    TriggerResult& result = fault.signal == Signal::Firing ? fault : planned;
    const bool reports = policy.standing == BoundPolicy::Standing::Own && result.signal == Signal::Firing;
    if (reports && !all.firingDryRun) all.firingDryRun = std::move(result);
    return;
  }
  all.ailing |= fault.ailing;
  all.tallies.insert(all.tallies.end(), planned.tallies.begin(), planned.tallies.end());
  all.plannedPending |= planned.signal == Signal::Pending;
  if (planned.signal == Signal::Firing) all.planned.push_back(planned);
  if (const model::Record* record = view.record()) {
    if (bearsOnRepair(*record, policy)) all.ownFault = std::max(all.ownFault, fault.signal);
    if (record->policy == policy.id) {
      TriggerResult& own = record->planned ? planned : fault;
      triggers::applyRecord(*record, own);
      all.owner = own;
    }
  }
  if (fault.signal == Signal::Firing) {
    all.firing.push_back(std::move(fault));
  } else if (fault.signal == Signal::Pending && !all.pending) {
    all.pending = std::move(fault);
  }
}

}  // namespace

void TriggerResult::fire(std::string trigger, model::Duration duration) {
  signal = Signal::Firing;
  ailing = true;
  fired.push_back(std::move(trigger));
  longest = std::max(longest, duration);
}

void TriggerResult::plan(std::string trigger, std::string doneKey) {
  signal = Signal::Firing;
  fired.push_back(std::move(trigger));
  if (!doneKey.empty()) work.push_back(std::move(doneKey));
}

void TriggerResult::pend(std::string cause) {
  if (signal != Signal::Clear) return;
  signal = Signal::Pending;
  pending = std::move(cause);
}

std::string TriggerResult::firedText() const {
  return fmt::format("{}", fmt::join(fired, "; "));
}

Triggers readTriggers(const NodeView& view) {
  Triggers all;
  if (const BoundPolicy* requester = view.requester()) addPolicy(view, *requester, all);
  for (const BoundPolicy* policy : view.policies()) addPolicy(view, *policy, all);
  return all;
}

}  // namespace draino::drain
