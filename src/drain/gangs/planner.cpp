#include "gangs/planner.hpp"

#include <algorithm>
#include "gangs/next_turns.hpp"
#include "state/work_meter.hpp"

namespace draino::drain {

namespace {

constexpr std::size_t kMicrosecondsPerGangNode = 3;

/// Empty unless one of its nodes has been taken.
std::string turnOfSet(const GangSet& set, const GangNodes& nodes) {
  const auto found =
      std::ranges::find_if(set.nodes, [&](const std::string& name) { return !nodes.at(name).turn.empty(); });
  return found == set.nodes.end() ? "" : nodes.at(*found).turn;
}

std::vector<std::string> nodesOfAll(const std::vector<GangSet>& sets) {
  std::vector<std::string> nodes;
  for (const GangSet& set : sets) nodes.insert(nodes.end(), set.nodes.begin(), set.nodes.end());
  std::ranges::sort(nodes);
  return nodes;
}

/// A gang that has yet to lose a pod is checked anew, once the node no longer holds it.
void keepUntouchedGangs(const ServiceView& view, const GangNode& node, Departure& departure) {
  for (const std::string& key : node.gangs) {
    const Gang* gang = view.gang(key);
    const auto atStart = departure.podsAtStart.find(key);
    if (gang == nullptr || atStart == departure.podsAtStart.end()) continue;
    if (gang->isUp() && gang->pods.size() == atStart->second) departure.leaving.erase(key);
  }
}

/// Moves the sets that have one of the `joiners` to the plan.
void join(const std::set<std::string>& joiners, std::vector<GangSet>& waiting, GangPlan& plan) {
  std::erase_if(waiting, [&](const GangSet& set) {
    if (std::ranges::none_of(set.nodes, [&](const std::string& name) { return joiners.contains(name); })) return false;
    plan.nodes.insert(plan.nodes.end(), set.nodes.begin(), set.nodes.end());
    return true;
  });
  std::ranges::sort(plan.nodes);
}

}  // namespace

void GangPlanner::wake(const std::string& policy) {
  const auto known = policies_.find(policy);
  if (known == policies_.end() && service_.gangPlans.nodesOf(policy).empty()) return;
  const model::Instant now = service_.cluster.now().steady;
  due_.hasten(policy, known == policies_.end() ? now : std::max(now, known->second.restsUntil));
}

void GangPlanner::takeOver() {
  for (auto& [policy, known] : policies_) {
    known = {};
    wake(policy);
  }
}

void GangPlanner::run() {
  while (const std::optional<std::string> policy = due_.popDue(service_.cluster.now().steady)) replan(*policy);
}

std::set<std::string> GangPlanner::reviewDepartures(const ServiceView& view, const GangNodes& nodes, OfPolicy& known) {
  std::map<std::string, Departure> departures;
  for (const auto& [name, node] : nodes) {
    if (node.turn.empty()) continue;
    departures.insert(known.departures.extract(node.turn));
    Departure& departure = departures[node.turn];
    if (node.hold || node.wait) keepUntouchedGangs(view, node, departure);
    // Another leader has begun to evict it.
    for (const std::string& key : node.letGo) {
      if (const Gang* gang = view.gang(key); gang != nullptr && !gang->isUp())
        departure.leaving.emplace(key, view.now().steady);
    }
  }
  // A node may have been given back since.
  for (const auto& [name, node] : nodes) {
    if (node.taken) continue;
    for (auto& [turn, departure] : departures) keepUntouchedGangs(view, node, departure);
  }
  known.departures = std::move(departures);
  std::set<std::string> leaving;
  for (const auto& [turn, departure] : known.departures) {
    for (const auto& [key, since] : departure.leaving) leaving.insert(key);
  }
  return leaving;
}

void GangPlanner::replan(const std::string& id) {
  Wakeups wakeups;
  const ServiceView view(service_, &wakeups);
  const BoundPolicy* policy = view.actingPolicy(id);
  const GangNodes& nodes = service_.gangPlans.nodesOf(id);
  if (policy == nullptr || nodes.empty()) {
    policies_.erase(id);
    service_.subscriptions.set({Subscriber::Kind::Gangs, id}, {});
    return service_.gangPlans.setPlans(id, {});
  }
  OfPolicy& known = policies_[id];
  const WorkMeter meter(service_.cluster);
  Landing landing(service_, *policy, wakeups);
  BegunTurns begun{.busy = reviewDepartures(view, nodes, known)};
  std::map<std::string, std::vector<GangSet>> byTurn;
  for (GangSet& set : gangSetsOf(view, nodes, begun.busy)) byTurn[turnOfSet(set, nodes)].push_back(std::move(set));
  std::vector<GangSet> waiting = std::exchange(byTurn[""], {});
  byTurn.erase("");

  std::vector<GangPlan> plans;
  bool anyJustLeft = false;
  for (const auto& [turn, sets] : byTurn) {
    GangPlan& plan = plans.emplace_back(GangPlan{turn, true, nodesOfAll(sets)});
    join(planDeparture(service_, wakeups, *policy, sets, landing, known.departures[turn], anyJustLeft, plan), waiting,
         plan);
    begun.any = true;
    for (const GangSet& set : sets) {
      for (const Gang* gang : set.gangs) begun.busy.insert(gang->service.empty() ? gang->key : gang->service);
    }
  }
  for (const GangPlan& plan : plans) {
    for (const auto& [key, since] : plan.leaving) {
      if (const Gang* gang = view.gang(key); gang != nullptr && !gang->service.empty())
        begun.busy.insert(gang->service);
    }
  }
  // The replacement of a gang that is leaving may have landed on such a node.
  for (GangSet& set : waiting) {
    for (const std::string& key : set.gangs.empty() ? nodes.at(set.nodes.front()).gangs : std::vector<std::string>()) {
      if (const Gang* gang = view.gang(key)) set.gangs.push_back(gang);
    }
  }
  std::ranges::move(planNextTurns(service_, wakeups, *policy, std::move(waiting), std::move(begun), landing),
                    std::back_inserter(plans));

  known.restsUntil =
      view.now().steady + meter.restAfter(kMicrosecondsPerGangNode * nodes.size() + landing.microseconds());
  wakeups.topics.insert({Topic::Kind::Limits});
  service_.subscriptions.set({Subscriber::Kind::Gangs, id}, std::move(wakeups.topics));
  due_.schedule(id, wakeups.alarm.due);
  service_.gangPlans.setPlans(id, std::move(plans));
}

}  // namespace draino::drain
