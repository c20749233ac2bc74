#include "phases/state_machine.hpp"

#include <algorithm>
#include <array>

#include "phases/states/blocked.hpp"
#include "phases/states/cordon_lost.hpp"
#include "phases/states/cordoned.hpp"
#include "phases/states/drained.hpp"
#include "phases/states/draining.hpp"
#include "phases/states/left_alone.hpp"
#include "phases/states/next_action.hpp"
#include "phases/states/noticed.hpp"
#include "phases/states/outranked.hpp"
#include "phases/states/overridden.hpp"
#include "phases/states/recovering.hpp"
#include "phases/states/released.hpp"
#include "phases/states/repairing.hpp"
#include "phases/states/requested.hpp"
#include "phases/states/settling.hpp"
#include "phases/states/stuck.hpp"
#include "phases/states/unclaimed.hpp"
#include "phases/states/waiting.hpp"
#include "phases/states/withdrawn.hpp"

// A node is in one state of its drain and at one stage of its actions. The two move apart from each other: a pod that
// lands on a failed node is evicted, and the node has failed all the same.

namespace draino::drain {
namespace {

using namespace model::stages;
using model::kAwaitingOwners;

constexpr std::string_view kUnclaimed = "unclaimed";
constexpr std::string_view kCordoned = "cordoned";
constexpr std::string_view kDraining = "draining";
constexpr std::string_view kBlocked = "blocked";
constexpr std::string_view kDrained = "drained";
constexpr std::string_view kIncomplete = "incomplete";
constexpr std::string_view kOverridden = "overridden";
constexpr std::string_view kNoAction = "noAction";

using Words = std::vector<std::string_view>;

Words taken(Words more = {}) {
  more.insert(more.begin(), {kCordoned, kDraining, kAwaitingOwners, kBlocked, kDrained, kIncomplete});
  return more;
}

constexpr auto kStages = std::to_array<StageInfo>({
    {.stage = kRunning, .step = model::kRepairing, .holdsSlot = true, .then = kSucceeded},
    {.stage = kWithdrawn, .step = model::kRepairing, .holdsSlot = true, .then = kSucceeded},
    {.stage = kEscalating, .step = model::kRepairing},
    {.stage = kSucceeded, .step = model::kRepaired},
    {.stage = kFailed, .step = model::kFailed},
});

Words everyStage() {
  Words words;
  for (const StageInfo& row : kStages) words.push_back(row.stage);
  return words;
}

/// Of the rows that name the node's state or its stage, the first that gives a decision counts. The last always does.
const std::vector<std::pair<Words, Phase>>& phaseRows() {
  static const std::vector<std::pair<Words, Phase>> rows{
      {{kUnclaimed}, phases::unclaimed},
      {taken({kOverridden}), phases::underDryRun},
      // Even on a node that is ignored, the record must stop claiming a cordon that is gone.
      {taken(), phases::uncordoned},
      {taken(), phases::cordonLost},
      {taken({kOverridden}), phases::leftAlone},
      {taken({kOverridden}), phases::released},
      {{kOverridden}, phases::overridden},
      {{kRunning, kWithdrawn}, phases::repairing},
      {{kWithdrawn}, phases::withdrawn},
      {{kCordoned, kBlocked, kDrained, kIncomplete}, phases::requested},
      {taken(), phases::outranked},
      {{kDraining, kAwaitingOwners, kBlocked}, phases::noticed},
      {{kDraining, kAwaitingOwners}, phases::faultEndsWait},
      {taken(), phases::settling},
      {{kDraining, kAwaitingOwners}, phases::gangStays},
      {{kBlocked, kDrained, kIncomplete}, phases::stuck},
      {{kCordoned, kDraining, kAwaitingOwners, kBlocked, kDrained}, phases::nextAction},
      {{kDraining, kAwaitingOwners}, phases::draining},
      {{kBlocked}, phases::blocked},
      {{kDrained, kIncomplete}, phases::drained},
      {taken(), phases::cordoned},
      {taken(), phases::recovering},
  };
  return rows;
}

std::string_view stateWord(const model::Record* record) {
  if (record == nullptr) return kUnclaimed;
  return record->state == model::NodeState::AwaitingOwners ? kAwaitingOwners : model::toString(record->state);
}

std::string_view stageWord(const model::Record* record) {
  return record != nullptr && record->repair ? record->repair->stage : kNoAction;
}

/// Returns false if the words differ, and no row leads from one to the other.
bool findMove(std::string_view from, std::string_view to, const Transition*& move) {
  if (from == to) return true;
  for (const Transition& row : transitions()) {
    if (row.to == to && std::ranges::count(row.from, from) > 0) move = &row;
  }
  return move != nullptr;
}

}  // namespace

// No patch is sent that makes another move than these. A test compares them with the diagram in docs/architecture.md.
const std::vector<Transition>& transitions() {
  using enum Notice::Kind;
  static const Words underway{kDraining, kAwaitingOwners, kBlocked};
  static const std::vector<Transition> rows{
      {{kUnclaimed}, kCordoned, "a trigger fires"},
      {{kUnclaimed, kCordoned, kBlocked, kDrained, kIncomplete}, kDraining, "has its turn", DrainStarting},
      {{kUnclaimed, kCordoned, kBlocked, kDrained, kIncomplete},
       kAwaitingOwners,
       "its gang has its turn",
       DrainStarting},
      {{kDraining}, kAwaitingOwners, "waits for owners, jobs or its gang"},
      {{kAwaitingOwners}, kDraining, "has its turn"},
      {{kDraining, kAwaitingOwners}, kBlocked, "no progress", DrainFailed},
      {underway, kDrained, "empty", DrainSucceeded},
      {underway, kIncomplete, "pods must stay", DrainSucceeded},
      {underway, kCordoned, "drain stops, new owner, action on a dead node", DrainStopped},
      {{kIncomplete}, kDrained, "empty"},
      {{kDrained}, kIncomplete, "pods must stay"},
      {{kDrained, kIncomplete}, kCordoned, "pods to evict, new owner"},
      {taken(), kOverridden, "someone uncordons", DrainOverridden},
      {taken({kOverridden}), kUnclaimed, "released"},

      {{kNoAction, kWithdrawn, kEscalating, kSucceeded}, kRunning, "an action starts", ActionStarted},
      {{kRunning}, kWithdrawn, "it may not run", ActionWithdrawn},
      {{kRunning, kWithdrawn}, kSucceeded, "it has worked", ActionSucceeded},
      {{kRunning, kWithdrawn}, kEscalating, "it has not worked", ActionFailed},
      {{kRunning, kWithdrawn, kEscalating, kSucceeded}, kFailed, "none is left to try", RepairFailed},
      {everyStage(), kNoAction, "the cordon ends, or no action had begun"},
  };
  return rows;
}

const StageInfo* stageOf(const model::Record& record) {
  const auto* found = std::ranges::find(kStages, stageWord(&record), &StageInfo::stage);
  return found == kStages.end() ? nullptr : found;
}

std::optional<Moves> movesOf(const model::Record* before, const model::Record* after) {
  Moves moves;
  const bool known = findMove(stateWord(before), stateWord(after), moves.state) &&
                     findMove(stageWord(before), stageWord(after), moves.stage);
  return known ? std::optional(moves) : std::nullopt;
}

Decision runPhases(const NodeView& view, const Claims& claims) {
  const std::array words{stateWord(view.record()), stageWord(view.record())};
  std::optional<Decision> decision;
  for (const auto& [in, phase] : phaseRows()) {
    if (!decision && std::ranges::find_first_of(in, words) != in.end()) decision = phase(view, claims);
  }
  return std::move(decision.value());
}

}  // namespace draino::drain
