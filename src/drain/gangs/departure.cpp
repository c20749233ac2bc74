#include "gangs/departure.hpp"

#include <algorithm>
#include "gangs/next_turns.hpp"
#include "gangs/obstacles.hpp"
#include "gangs/other_members.hpp"
#include "gates/gates.hpp"
#include "pods/groups.hpp"

namespace draino::drain {

namespace {

// An operator may need minutes of a cordon to open a budget, so each try of the turn is twice as long.
constexpr model::Duration kFirstPatience = std::chrono::minutes(1);

/// Why a set of gangs stays.
struct Delay {
  enum class Ends : std::uint8_t { ByItself, WithReplacements, Perhaps };

  Hold hold;
  Ends ends = Ends::Perhaps;
};

/// Of each service, the first group.
std::vector<const Gang*> gangsThatGoTogether(const GangSet& set) {
  std::set<std::string> services;
  std::vector<const Gang*> gangs = set.gangs;
  std::erase_if(gangs,
                [&](const Gang* gang) { return !gang->service.empty() && !services.insert(gang->service).second; });
  return gangs;
}

class Check {
 public:
  Check(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy, Landing& landing,
        const Departure& departure, const GangPlan& plan)
      : service_(service),
        wakeups_(wakeups),
        view_(service, &wakeups),
        policy_(policy),
        nodes_(service.gangPlans.nodesOf(policy.id)),
        landing_(landing),
        departure_(departure),
        plan_(plan) {}

  /// No gang goes before every node of the turn is cordoned.
  std::optional<Delay> ofTurn() const {
    std::optional<Delay> delay;
    for (const std::string& name : plan_.nodes) {
      const GangNode& node = nodes_.at(name);
      if (node.hold && !node.gangs.empty()) return Delay{holdOfAnotherNode(*node.hold)};
      if (!node.taken) delay = Delay{{{Why::AwaitingGang, "not all the nodes of its gang are cordoned"}}};
    }
    return delay;
  }

  std::optional<Delay> ofSet(const GangSet& set, bool anyIsLeaving) {
    using enum Delay::Ends;
    if (wouldRestartAgain(set)) return Delay{restartedAlready()};
    for (const bool jobs : {true, false}) {
      for (const std::string& name : set.nodes) {
        const GangNode& node = nodes_.at(name);
        if (node.wait && node.awaitsJobs == jobs)
          return Delay{*node.wait, node.awaitsReplacements && !jobs ? WithReplacements : ByItself};
      }
    }
    if (std::optional<Delay> delay = ofOtherMembers(set)) return delay;
    if (anyIsLeaving) return Delay{{{Why::AwaitingGang, "another gang goes first"}}, ByItself};
    const QueueKey resumes{policy_.id, ClaimKind::Planned, {Effect::Resume}};
    std::optional<Hold> hold = holdOfQueue({service_, set.nodes.front(), wakeups_}, resumes);
    if (!hold) hold = windowTooShort(service_, view_, policy_, set.nodes.size());
    if (hold) return Delay{std::move(*hold), ByItself};
    const std::vector<const Gang*> gangs = gangsThatGoTogether(set);
    for (const Gang* gang : gangs) {
      if (std::string kept = whyServiceKeeps(view_, *gang); !kept.empty())
        return Delay{{{Why::AwaitingGang, std::move(kept)}}, WithReplacements};
    }
    if (std::optional<Hold> obstacle = lastingObstacle(view_, policy_, set)) return Delay{std::move(*obstacle)};
    if (std::optional<Hold> refusal = refusalOfBudgets(view_, gangs, false))
      return Delay{std::move(*refusal), WithReplacements};
    return ofLanding(gangs);
  }

  std::set<std::string> joiners;

 private:
  bool wouldRestartAgain(const GangSet& set) const {
    const auto isAllowed = [&](const std::string& gang) { return departure_.mayRestartAgain->contains(gang); };
    return std::ranges::any_of(
        set.nodes, [&](const std::string& name) { return !std::ranges::all_of(nodes_.at(name).restarted, isAllowed); });
  }

  /// A cordon keeps a gang off a node for sure, and the taint only as a rule. One try that has failed is enough.
  bool mayJoin(const std::set<std::string>& landings) const {
    std::set<std::string> all(plan_.nodes.begin(), plan_.nodes.end());
    for (const std::string& name : landings) {
      const GangPlanPtr other = service_.gangPlans.planOf(policy_.id, name);
      if (!other || (other->hold && other->hold->reason.why != Why::GoesLater)) return false;
      if (!all.contains(name)) all.insert(other->nodes.begin(), other->nodes.end());
    }
    const auto isUntried = [&](const std::string& name) {
      return nodes_.contains(name) && nodes_.at(name).timesPostponed == 0;
    };
    return std::ranges::all_of(all, isUntried) && !limitsExceeded(view_, policy_, {all.begin(), all.end()});
  }

  std::optional<Delay> ofOtherMembers(const GangSet& set) const {
    OtherMembers others = otherMembersOf(service_, wakeups_, policy_, set);
    if (others.hold) return Delay{std::move(*others.hold)};
    if (others.timeToFinish == model::Duration::zero()) return std::nullopt;
    model::WallTime deadline;
    for (const std::string& name : set.nodes)
      deadline = std::max(deadline, nodes_.at(name).cordonedAt + others.timeToFinish);
    if (view_.passed(deadline)) return std::nullopt;
    return Delay{
        {{Why::AwaitingJobs, "its gang's pods on other nodes may run until " + model::formatTimestamp(deadline)}},
        Delay::Ends::ByItself};
  }

  std::optional<Delay> ofLanding(const std::vector<const Gang*>& gangs) {
    std::set<std::string> landings = landing_.nodesFor(gangs, plan_.nodes);
    if (landings.empty()) return std::nullopt;
    const std::string first = *landings.begin();
    if (std::ranges::all_of(landings, [&](const std::string& node) { return nodes_.contains(node); })) {
      if (!mayJoin(landings) && landing_.areSteeredElsewhere(gangs, plan_.nodes)) return std::nullopt;
      joiners.merge(landings);
    }
    return Delay{{landsOnWaitingNode(Why::AwaitingGang, first)}};
  }

  const ServiceState& service_;
  Wakeups& wakeups_;
  const ServiceView view_;
  const BoundPolicy& policy_;
  const GangNodes& nodes_;
  Landing& landing_;
  const Departure& departure_;
  const GangPlan& plan_;
};

void noteAllowedRestarts(const GangNodes& nodes, const GangPlan& plan, Departure& departure) {
  const auto hasLeave = [&](const std::string& name) {
    return nodes.at(name).mayRestartAgain || nodes.at(name).takenOnRetry;
  };
  const bool beginsWithLeave = !departure.mayRestartAgain && std::ranges::any_of(plan.nodes, hasLeave);
  if (!departure.mayRestartAgain) departure.mayRestartAgain.emplace();
  for (const auto& [name, node] : nodes) {
    if (node.mayRestartAgain || (beginsWithLeave && std::ranges::binary_search(plan.nodes, name)))
      departure.mayRestartAgain->insert(node.restarted.begin(), node.restarted.end());
  }
}

model::Duration patienceOf(const BoundPolicy& policy, const GangNodes& nodes, const GangPlan& plan, Delay::Ends ends) {
  int tries = 0;
  for (const std::string& name : plan.nodes) tries = std::max(tries, nodes.at(name).timesPostponed);
  const model::Duration most = std::max(policy.spec->settleTimeout, kFirstPatience);
  return ends == Delay::Ends::WithReplacements ? most : doubled(kFirstPatience, tries, most);
}

}  // namespace

std::set<std::string> planDeparture(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy,
                                    const std::vector<GangSet>& sets, Landing& landing, Departure& departure,
                                    bool& anyJustLeft, GangPlan& plan) {
  const ServiceView view(service, &wakeups);
  const GangNodes& nodes = service.gangPlans.nodesOf(policy.id);
  const bool anyIsLeaving = std::ranges::any_of(plan.nodes, [&](const std::string& name) {
    const auto isLeaving = [&](const std::string& key) { return departure.leaving.contains(key); };
    return nodes.at(name).taken &&
           (nodes.at(name).gangs.empty() || std::ranges::any_of(nodes.at(name).gangs, isLeaving));
  });
  noteAllowedRestarts(nodes, plan, departure);
  Check check(service, wakeups, policy, landing, departure, plan);
  std::optional<Delay> worst = check.ofTurn();
  for (const GangSet& set : worst || departure.givesUp ? std::span<const GangSet>() : sets) {
    if (set.gangs.empty()) continue;
    if (std::optional<Delay> delay = check.ofSet(set, anyIsLeaving || anyJustLeft)) {
      if (!worst || delay->ends > worst->ends) worst = std::move(delay);
      continue;
    }
    for (const Gang* gang : gangsThatGoTogether(set)) {
      departure.leaving.emplace(gang->key, view.now().steady);
      departure.podsAtStart[gang->key] = gang->pods.size();
    }
    anyJustLeft = true;
  }
  const bool mayPass = !worst || worst->ends == Delay::Ends::ByItself ||
                       (worst->ends == Delay::Ends::WithReplacements && view.counted(Count::PolicyAway, policy.id) > 0);
  departure.stuckSince = mayPass ? std::nullopt : std::optional(departure.stuckSince.value_or(view.now().steady));
  if (!mayPass && !departure.givesUp &&
      view.passed(*departure.stuckSince + patienceOf(policy, nodes, plan, worst->ends)))
    departure.givesUp = worst->hold;
  plan.hold = departure.givesUp;
  plan.leaving = departure.leaving;
  if (worst) plan.wait = std::move(worst->hold);
  plan.awaitsJobs = plan.wait && plan.wait->reason.why == Why::AwaitingJobs;
  if (plan.wait && !plan.awaitsJobs) plan.wait->reason.why = Why::AwaitingGang;
  if (plan.hold) plan.hold->reason.why = Why::SameTurn;
  return std::move(check.joiners);
}

}  // namespace draino::drain
