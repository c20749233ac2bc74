#include "topology.hpp"

#include <algorithm>
#include <limits>

namespace draino::capacity {
namespace {

/// Calls `count(resident, weight)` for each pod of the namespace whose labels match, trial moves included.
/// One call of `matches` takes `steps`.
template <class Matches, class Count>
void forEachMatch(const Trial& trial, const std::string& ns, std::size_t steps, Matches matches, Count count) {
  // Neighbours in a workload nearly always share their labels.
  const model::Labels* tried = nullptr;
  bool matched = false;
  const auto consider = [&](const Resident& resident, int weight) {
    trial.effort().spend(resident.labels != tried ? 1 + steps : 1);
    if (resident.labels != tried) matched = matches(*resident.labels);
    tried = resident.labels;
    if (matched) count(resident, weight);
  };
  const auto& byNamespace = trial.inventory().index.byNamespace;
  if (const auto workloads = byNamespace.find(ns); workloads != byNamespace.end()) {
    for (const auto& [shape, residents] : workloads->second) {
      for (const Resident& resident : residents) consider(resident, 1);
    }
  }
  trial.effort().spend(1 + trial.moves().size() / 4);
  for (const Move& move : trial.moves()) {
    if (move.shape->ns == ns) consider(move.resident, move.weight);
  }
}

model::Selector spreadSelector(const model::Spread& spread, const model::Labels& own) {
  model::Selector selector = *spread.pods;
  for (const std::string& key : spread.matchLabelKeys) {
    if (const std::string* value = own.find(key)) {
      selector.requirements.push_back({key, model::Requirement::Operator::In, {*value}});
    }
  }
  return selector;
}

/// The fewest pods in a domain that counts, or zero while there are too few such domains.
int globalMinimum(const Tally& tally, const std::vector<bool>& counted, std::int32_t minDomains) {
  std::vector<bool> seen(tally.domains().count());
  int fewest = std::numeric_limits<int>::max();
  for (HostId host = 0; host < counted.size(); ++host) {
    if (!counted[host]) continue;
    seen[tally.domains().of[host]] = true;
    fewest = std::min(fewest, tally.at(host));
  }
  return std::count(seen.begin(), seen.end(), true) < std::max(minDomains, 1) ? 0 : fewest;
}

bool noneIn(const std::vector<Tally>& tallies, HostId host) {
  return std::ranges::all_of(tallies, [&](const Tally& tally) { return tally.at(host) == 0; });
}

}  // namespace

bool Tally::empty() const {
  return std::ranges::all_of(counts_, [](int count) { return count == 0; });
}

Topology::Topology(Trial& trial, const model::Pod& pod, Findings& findings)
    : trial_(trial), pod_(pod), findings_(findings) {
  const model::Constraints& constraints = pod.shape->constraints;
  if (repelsAcrossNamespaces(*pod.shape))
    trial.effort().spend(kAcrossNamespacesFactor * stepsOf(constraints.antiAffinity));
  if (trial.inventory().index.omittedRepellers.contains(pod.ns())) {
    findings.doubts(cannotEvaluate("the anti-affinity of a pod in its namespace that is unreadable or too large"));
  }
  if (!constraints.affinity.empty()) countAffinity();
  for (const auto& term : constraints.antiAffinity) countAntiAffinity(term);
  countRepellers();
  for (const auto& spread : constraints.spread) countSpread(spread);
}

bool Topology::covers(const model::PodAffinityTerm& term, const std::string& ns) const {
  if (std::ranges::find(term.namespaces, ns) != term.namespaces.end()) return true;
  if (!term.namespaceSelector) return false;
  if (term.namespaceSelector->requirements.empty()) return true;
  const auto& known = trial_.inventory().namespaceLabels;
  if (const auto labels = known.find(ns); labels != known.end()) return term.namespaceSelector->matches(labels->second);
  findings_.doubts(cannotEvaluate("a namespace selector, for want of Namespace objects"));
  return false;
}

bool Topology::selects(const model::PodAffinityTerm& term, const std::string& ns, const model::Labels& labels) const {
  if (!term.namespaceSelector && !covers(term, ns)) return false;
  return term.pods && term.pods->matches(labels) && covers(term, ns);
}

std::vector<const std::string*> Topology::namespacesOf(const model::PodAffinityTerm& term) const {
  std::vector<const std::string*> names;
  const auto& byNamespace = trial_.inventory().index.byNamespace;
  if (term.namespaceSelector) {
    trial_.effort().spend((byNamespace.size() + trial_.moves().size()) * stepsOf(term));
    for (const auto& [ns, workloads] : byNamespace) {
      if (covers(term, ns)) names.push_back(&ns);
    }
    for (const Move& move : trial_.moves()) {
      if (!byNamespace.contains(move.shape->ns) && covers(term, move.shape->ns)) names.push_back(&move.shape->ns);
    }
  } else {
    for (const std::string& ns : term.namespaces) names.push_back(&ns);
  }
  const auto text = [](const std::string* name) -> const std::string& { return *name; };
  std::ranges::sort(names, {}, text);
  names.erase(std::ranges::unique(names, {}, text).begin(), names.end());
  return names;
}

Tally Topology::newTally(const std::string& topologyKey) const {
  const Domains& domains = trial_.domains(topologyKey);
  trial_.effort().spend(1 + domains.count() / 16);
  return Tally(domains);
}

// As in kube-scheduler, only a pod that matches every term counts for any of them.
void Topology::countAffinity() {
  const auto& terms = pod_.shape->constraints.affinity;
  const auto matchesAll = [&](const std::string& ns, const model::Labels& labels) {
    return std::ranges::all_of(terms, [&](const auto& term) { return selects(term, ns, labels); });
  };
  for (const auto& term : terms) companions_.push_back(newTally(term.topologyKey));
  for (const std::string* ns : namespacesOf(terms.front())) {
    forEachMatch(
        trial_, *ns, stepsOf(terms), [&](const model::Labels& labels) { return matchesAll(*ns, labels); },
        [&](const Resident& resident, int weight) {
          trial_.effort().spend(companions_.size() - 1);
          for (Tally& tally : companions_) tally.add(resident.host, weight);
        });
  }
  firstOfItsKind_ = std::ranges::all_of(companions_, &Tally::empty) && matchesAll(pod_.ns(), *pod_.labels);
}

void Topology::countAntiAffinity(const model::PodAffinityTerm& term) {
  if (!term.pods) return;
  Tally& tally = avoided_.emplace_back(newTally(term.topologyKey));
  for (const std::string* ns : namespacesOf(term)) {
    forEachMatch(
        trial_, *ns, stepsOf(term.pods), [&](const model::Labels& labels) { return term.pods->matches(labels); },
        [&](const Resident& resident, int weight) { tally.add(resident.host, weight); });
  }
}

Tally& Topology::repellersBy(const std::string& topologyKey) {
  const Domains& domains = trial_.domains(topologyKey);
  const auto found = std::ranges::find_if(repellers_, [&](const Tally& tally) { return &tally.domains() == &domains; });
  return found != repellers_.end() ? *found : repellers_.emplace_back(domains);
}

void Topology::countBoundRepellers(const PodIndex::Repellers& repellers) {
  trial_.effort().spend(repellers.steps);
  for (const auto* workload : repellers.workloads) {
    for (const auto& term : workload->first->constraints.antiAffinity) {
      if (!selects(term, pod_.ns(), *pod_.labels)) continue;
      Tally& tally = repellersBy(term.topologyKey);
      if (tally.domains().count() == 0) continue;
      trial_.effort().spend(workload->second.size());
      for (const Resident& resident : workload->second) tally.add(resident.host, 1);
    }
  }
}

void Topology::countRepellers() {
  const PodIndex& index = trial_.inventory().index;
  for (const auto& [ns, repellers] : index.repellingAcross) {
    if (ns == pod_.ns() || trial_.heeds(ns)) countBoundRepellers(repellers);
  }
  if (const auto own = index.repellingWithin.find(pod_.ns()); own != index.repellingWithin.end()) {
    countBoundRepellers(own->second);
  }
  trial_.effort().spend(1 + trial_.moves().size() / 4);
  for (const Move& move : trial_.moves()) {
    const auto& terms = move.shape->constraints.antiAffinity;
    if (terms.empty() || (!move.repelsAcross && move.shape->ns != pod_.ns())) continue;
    trial_.effort().spend(stepsOf(terms));
    for (const auto& term : terms) {
      if (selects(term, pod_.ns(), *pod_.labels)) repellersBy(term.topologyKey).add(move.resident.host, move.weight);
    }
  }
}

// A node that takes no pods still counts as a domain, as it does for kube-scheduler.
std::vector<bool> Topology::hostsCountedFor(const model::Spread& spread) const {
  const model::PodShape& shape = *pod_.shape;
  std::vector<bool> counted(trial_.inventory().hosts.size(), true);
  trial_.effort().spend(counted.size() * shape.constraints.spread.size());
  for (const model::Spread& any : shape.constraints.spread) {
    const Domains& domains = trial_.domains(any.topologyKey);
    for (HostId host = 0; host < counted.size(); ++host) {
      if (domains.of[host] == Domains::none) counted[host] = false;
    }
  }
  const bool selective = !shape.constraints.nodeSelector.empty() || shape.constraints.nodeAffinity;
  if (!spread.honorsTaints && !(spread.honorsNodeAffinity && selective)) return counted;

  Eligibility& eligibility = trial_.eligibility(shape);
  const bool toleratesCordon = tolerates(shape, {.key = "node.kubernetes.io/unschedulable", .effect = "NoSchedule"});
  for (HostId host = 0; host < counted.size(); ++host) {
    if (!counted[host]) continue;
    const Eligibility::Answer answer = eligibility.of(host);
    if (spread.honorsNodeAffinity && !(answer.selector && answer.affinity)) counted[host] = false;
    if (spread.honorsTaints && (!answer.taints || (trial_.cordoned(host) && !toleratesCordon))) counted[host] = false;
  }
  return counted;
}

void Topology::countSpread(const model::Spread& spread) {
  Skew& skew = skews_.emplace_back(Skew{newTally(spread.topologyKey), spread.maxSkew});
  if (!spread.pods) return;
  trial_.effort().spend(stepsOf(spread.pods) + spread.matchLabelKeys.size());
  const model::Selector selector = spreadSelector(spread, *pod_.labels);
  // kube-scheduler counts no pods for an empty selector.
  if (selector.requirements.empty()) return;
  const std::vector<bool> counted = hostsCountedFor(spread);
  forEachMatch(
      trial_, pod_.ns(), stepsOf(selector), [&](const model::Labels& labels) { return selector.matches(labels); },
      [&](const Resident& resident, int weight) {
        if (counted[resident.host] && !resident.terminating) skew.tally.add(resident.host, weight);
      });
  skew.limit += globalMinimum(skew.tally, counted, spread.minDomains) - (selector.matches(*pod_.labels) ? 1 : 0);
}

bool Topology::meetsAffinity(HostId host) const {
  return std::ranges::all_of(
      companions_, [&](const Tally& tally) { return tally.covers(host) && (firstOfItsKind_ || tally.at(host) > 0); });
}

bool Topology::meetsAntiAffinity(HostId host) const {
  return noneIn(avoided_, host);
}

bool Topology::meetsOthersAntiAffinity(HostId host) const {
  return noneIn(repellers_, host);
}

bool Topology::meetsSpread(HostId host) const {
  return std::ranges::all_of(
      skews_, [&](const Skew& skew) { return skew.tally.covers(host) && skew.tally.at(host) <= skew.limit; });
}

}  // namespace draino::capacity
