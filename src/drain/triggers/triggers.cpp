#include "triggers/triggers.hpp"

#include <fmt/format.h>

#include <array>

#include "triggers/condition.hpp"
#include "triggers/heartbeat.hpp"
#include "triggers/legacy_cordon.hpp"
#include "triggers/supposed.hpp"
#include "triggers/taint.hpp"

namespace draino::drain {
namespace {

constexpr auto kTriggers = std::to_array<Trigger>({
    triggers::condition,
    triggers::taint,
    triggers::heartbeat,
    triggers::unknownCondition,
    triggers::legacyCordon,
    // Last, since it fires only where no other does.
    triggers::supposed,
});

}  // namespace

void TriggerResult::fire(std::string trigger, model::Duration duration) {
  signal = Signal::Firing;
  ailing = true;
  fired.push_back(std::move(trigger));
  longest = std::max(longest, duration);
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
  const model::Record* record = view.record();
  Triggers all;
  for (const BoundPolicy* policy : view.policies()) {
    TriggerResult result{.policy = policy};
    for (const Trigger trigger : kTriggers) trigger(view, *policy, result);
    all.silent |= result.silent;
    all.needsLeaseRead |= result.needsLeaseRead;
    if (!policy->acts()) {
      const bool reports = policy->standing == BoundPolicy::Standing::Own && result.signal == Signal::Firing;
      if (reports && !all.firingDryRun) all.firingDryRun = std::move(result);
      continue;
    }
    all.ailing |= result.ailing;
    if (record != nullptr && record->policy == policy->id) all.owner = result;
    if (result.signal == Signal::Firing) {
      all.firing.push_back(std::move(result));
    } else if (result.signal == Signal::Pending && !all.pending) {
      all.pending = std::move(result);
    }
  }
  return all;
}

}  // namespace draino::drain
