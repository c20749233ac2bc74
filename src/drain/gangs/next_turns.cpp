#include "gangs/next_turns.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "draino/drain/estimate.hpp"
#include "gangs/obstacles.hpp"
#include "gangs/other_members.hpp"
#include "gates/limits/goes_later.hpp"
#include "pods/groups.hpp"

namespace draino::drain {

namespace {

// The first node of each is decided again whenever a slot comes free.
constexpr std::size_t kMostOfferedTurns = 4;
constexpr std::size_t kMostCyclesTried = 32;

class NextTurns {
 public:
  NextTurns(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy, std::vector<GangSet> sets,
            BegunTurns begun, Landing& landing)
      : service_(service),
        wakeups_(wakeups),
        view_(service, &wakeups),
        policy_(policy),
        nodes_(service.gangPlans.nodesOf(policy.id)),
        begun_(std::move(begun)),
        landing_(landing) {
    for (GangSet& set : sets) {
      for (const std::string& node : set.nodes) candidateOf_[node] = candidates_.size();
      candidates_.push_back({std::move(set)});
    }
  }

  std::vector<GangPlan> plan() {
    for (Candidate& candidate : candidates_) consider(candidate);
    if (offered_ == 0 && !begun_.any) breakCycle();
    std::vector<GangPlan> plans;
    for (Candidate& each : candidates_) {
      if (each.set.nodes.empty()) continue;
      GangPlan& plan = plans.emplace_back(GangPlan{.id = idOf(each.set), .hold = std::move(each.hold)});
      if (!plan.hold) plan.demand = demandOf(view_, policy_, each.set.nodes);
      plan.nodes = std::move(each.set.nodes);
    }
    return plans;
  }

 private:
  struct Candidate {
    GangSet set;
    std::optional<Hold> hold;
    /// Set if all that holds it is that it could land on the nodes of these candidates.
    std::set<std::size_t> landsOn;
  };

  GangPlanPtr planBefore(const GangSet& set) const {
    const GangPlanPtr known = service_.gangPlans.planOf(policy_.id, set.nodes.front());
    return known && !known->begun && known->first() == set.nodes.front() ? known : nullptr;
  }

  std::string idOf(const GangSet& set) const {
    if (const GangPlanPtr known = planBefore(set)) return known->id;
    return fmt::format("{:x}-{:x}", view_.now().wall.time_since_epoch().count(),
                       std::hash<std::string>()(policy_.id + ' ' + set.nodes.front()) >> 32);
  }

  std::optional<Hold> holdOfNodes(const GangSet& set) const {
    bool restarted = false;
    bool mayRestartAgain = false;
    for (const std::string& name : set.nodes) {
      const GangNode& node = nodes_.at(name);
      if (node.hold) return holdOfAnotherNode(*node.hold);
      restarted |= !node.restarted.empty();
      mayRestartAgain |= node.mayRestartAgain;
    }
    if (!restarted || mayRestartAgain) return std::nullopt;
    return restartedAlready();
  }

  /// The second group keeps the node that they share from being patched, so the first cannot come back to it.
  std::optional<Hold> groupsSharingNodes(const GangSet& set) {
    std::map<std::string, const Gang*> lastOfService;
    std::vector<const Gang*> earlier;
    for (const Gang* gang : set.gangs) {
      if (const Gang* before = gang->service.empty() ? nullptr : std::exchange(lastOfService[gang->service], gang))
        earlier.push_back(before);
    }
    if (earlier.empty() || landing_.fitElsewhere(earlier, set.nodes)) return std::nullopt;
    return Reason{Why::GangHeld,
                  "groups of one service share its nodes, and have no room to move one at a time; add nodes"};
  }

  std::optional<Hold> noWayBack(const GangSet& set) {
    const std::string node = landing_.nodeThatGangsLose(set);
    if (node.empty()) return std::nullopt;
    return Reason{
        Why::GangHeld,
        fmt::format("its gang would not fit again, as someone has cordoned or tainted {}; lift that, or add a node",
                    node)};
  }

  /// What passes once other gangs have had their turn, or are well again.
  std::optional<Hold> holdOfWorkloads(const GangSet& set) const {
    const Why why = begun_.any ? Why::GoesLater : Why::GangHeld;
    for (const Gang* gang : set.gangs) {
      const bool isAwaited = !gang->service.empty() && !view_.goalsFor(gang->service).empty();
      if (isAwaited || begun_.busy.contains(gang->key) || begun_.busy.contains(gang->service))
        return Reason{Why::GoesLater, "the groups of its service go one at a time"};
      if (std::string kept = whyServiceKeepsTurn(view_, *gang); !kept.empty()) return Reason{why, std::move(kept)};
    }
    std::optional<Hold> hold = refusalOfBudgets(view_, set.gangs, false);
    if (hold && anyTurnIsOpen()) hold->reason.why = Why::Replacements;
    return hold;
  }

  bool anyTurnIsOpen() const { return view_.counted(Count::PolicyTurns, policy_.id) > 0; }

  void consider(Candidate& candidate) {
    const GangSet& set = candidate.set;
    std::optional<Hold>& hold = candidate.hold = lastingObstacle(view_, policy_, set);
    if (!hold) hold = holdOfNodes(set);
    if (!hold && view_.anyAheadOf(Burden::Gang, policy_.id)) hold = gates::othersGoFirst(Burden::Gang);
    if (!hold && offered_ >= kMostOfferedTurns) hold = Reason{Why::GoesLater, "other gangs go first"};
    if (!hold) hold = holdOfWorkloads(set);
    if (!hold) hold = otherMembersOf(service_, wakeups_, policy_, set).hold;
    if (!hold) hold = noWayBack(set);
    if (!hold) hold = groupsSharingNodes(set);
    if (!hold) hold = windowTooShort(service_, view_, policy_, set.nodes.size());
    if (hold) return;
    const std::set<std::string> landings = landing_.nodesFor(set.gangs, set.nodes);
    if (landings.empty()) return offer(candidate);
    const auto plain =
        std::ranges::find_if(landings, [&](const std::string& node) { return !candidateOf_.contains(node); });
    const bool onGangs = plain == landings.end();
    hold = onGangs ? landsOnWaitingNode(Why::GoesLater, *landings.begin()) : landsOnWaitingNode(Why::GangHeld, *plain);
    for (const std::string& node : onGangs ? landings : std::set<std::string>())
      candidate.landsOn.insert(candidateOf_.at(node));
  }

  void offer(Candidate& candidate) {
    candidate.hold.reset();
    const GangPlanPtr known = planBefore(candidate.set);
    const Hold* held = known ? service_.gangPlans.holdOfFirst(policy_.id, *known) : nullptr;
    // Others go past a turn that lacks room, or cordon slots.
    if (held != nullptr && !isOfKind(held->reason.why, {ReasonKind::DrainLimit, ReasonKind::TimedGate})) return;
    ++offered_;
    for (const Gang* gang : candidate.set.gangs) {
      if (!gang->service.empty()) begun_.busy.insert(gang->service);
    }
  }

  /// The candidate and all that it could land on, in the end. Empty if one of those is held for a cause of its own.
  std::set<std::size_t> reachOf(std::size_t first) const {
    std::set<std::size_t> reached{first};
    for (std::vector next{first}; !next.empty();) {
      const Candidate& candidate = candidates_[next.back()];
      next.pop_back();
      if (candidate.landsOn.empty()) return {};
      std::ranges::copy_if(candidate.landsOn, std::back_inserter(next),
                           [&](std::size_t each) { return reached.insert(each).second; });
    }
    return reached;
  }

  /// Where gangs could land on each other's nodes, none can go first. So all those nodes are cordoned together.
  void breakCycle() {
    std::set<std::size_t> cycle;
    std::size_t tried = 0;
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      if (candidates_[index].landsOn.empty() || ++tried > kMostCyclesTried) continue;
      std::set<std::size_t> reached = reachOf(index);
      if (!reached.empty() && (cycle.empty() || reached.size() < cycle.size())) cycle = std::move(reached);
    }
    if (cycle.empty()) return;
    GangSet all;
    for (const std::size_t index : cycle) all.add(candidates_[index].set);
    std::optional<Hold> tooLarge = limitsExceeded(view_, policy_, all.nodes);
    for (const std::size_t index : tooLarge ? cycle : std::set<std::size_t>()) {
      Candidate& each = candidates_[index];
      if (landing_.areSteeredElsewhere(each.set.gangs, each.set.nodes)) return offer(each);
    }
    if (tooLarge)
      tooLarge->reason.text = "with the gangs on whose nodes it could land, " + tooLarge->reason.text +
                              ", or add nodes on which one gang fits";
    for (const std::size_t index : cycle) candidates_[index].set = {};
    candidates_[*cycle.begin()] = {std::move(all), std::move(tooLarge)};
  }

  const ServiceState& service_;
  Wakeups& wakeups_;
  const ServiceView view_;
  const BoundPolicy& policy_;
  const GangNodes& nodes_;
  BegunTurns begun_;
  Landing& landing_;
  std::vector<Candidate> candidates_;
  std::unordered_map<std::string, std::size_t> candidateOf_;
  std::size_t offered_ = 0;
};

}  // namespace

Hold holdOfAnotherNode(const Hold& hold) {
  const Why why = isOfKind(hold.reason.why, {ReasonKind::TimedGate}) ? Why::GoesLater : Why::SameTurn;
  constexpr std::size_t kMostPods = 10;
  const auto end = hold.pods.begin() + static_cast<std::ptrdiff_t>(std::min(hold.pods.size(), kMostPods));
  return {{why, "another node of its gang is held: " + hold.reason.text}, {hold.pods.begin(), end}};
}

std::optional<Hold> windowTooShort(const ServiceState& service, const ServiceView& view, const BoundPolicy& policy,
                                   std::size_t nodes) {
  const policy::Policy& spec = *policy.spec;
  if (spec.windows.empty() || spec.afterDrain.empty()) return std::nullopt;
  const auto laterRounds = static_cast<int>((nodes - 1) / spec.mostDrains(policy.selectedNodes));
  const model::Duration needed = laterRounds * service.settled.meanTime(policy.id).value_or(Times().turn());
  const policy::OpenSpan open = policy::nextOpenSpan(spec.windows, view.now().wall);
  if (!view.passed(open.from) || !view.passed(open.until - needed)) return std::nullopt;
  const policy::OpenSpan next = policy::nextOpenSpan(spec.windows, open.until);
  if (next.from <= open.until || next.until - next.from <= needed || view.passed(open.until)) return std::nullopt;
  return Reason{Why::Window,
                "the window closes before all the nodes of its gang could have their action; the next opens at " +
                    model::formatTimestamp(next.from)};
}

std::vector<GangPlan> planNextTurns(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy,
                                    std::vector<GangSet> sets, BegunTurns begun, Landing& landing) {
  return NextTurns(service, wakeups, policy, std::move(sets), std::move(begun), landing).plan();
}

}  // namespace draino::drain
