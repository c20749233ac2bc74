#include "gangs/landing.hpp"

#include <algorithm>
#include <functional>

namespace draino::drain {

namespace {

/// Whether the scheduler would offer the two the same nodes.
bool landAlike(const model::Pod& a, const model::Pod& b) {
  const auto needs = [](const model::PodShape& shape) {
    return std::tie(shape.requests, shape.constraints, shape.tolerations, shape.priority);
  };
  return (a.shape == b.shape || needs(*a.shape) == needs(*b.shape)) &&
         (a.name == b.name || a.shape->constraints.volumeClaims.empty());
}

std::vector<PodPtr> podsOfAll(std::span<const Gang* const> gangs) {
  std::vector<PodPtr> pods;
  for (const Gang* gang : gangs) std::ranges::move(podsOf(*gang), std::back_inserter(pods));
  return pods;
}

bool tolerates(const model::Pod& pod, const model::Taint& taint) {
  return std::ranges::any_of(pod.shape->tolerations, [&](const auto& each) { return each.tolerates(taint); });
}

/// Whether the scheduler could give the pod its node again, once the turn is over.
bool takesBack(const model::Node& node, const model::Pod& pod) {
  if (node.unschedulable && !(node.record && node.record->ownCordon)) return false;
  return std::ranges::all_of(node.taints, [&](const model::Taint& taint) {
    // Kubernetes takes its own taints off again.
    return taint.effect == "PreferNoSchedule" || taint.key.starts_with("node.kubernetes.io/") || tolerates(pod, taint);
  });
}

}  // namespace

bool Landing::waits(const std::string& node) const {
  const auto found = service_.nodes.find(node);
  return found != service_.nodes.end() &&
         std::ranges::binary_search(found->second.usage, Counter(Count::PolicyDue, policy_.id));
}

std::set<std::string> Landing::nodesFor(std::vector<const Gang*> gangs, const std::vector<std::string>& own) {
  std::erase_if(gangs, std::mem_fn(&Gang::isOnePod));
  // A gang that has to wait for its own nodes would take the room of any job that ends meanwhile.
  bool anyJob = false;
  const auto isJob = [&](const model::Pod& pod) {
    const bool is = pod.shape->controllerKind == "Job" && service_.cluster.gangs().of(pod) == nullptr;
    anyJob |= is;
    return is;
  };
  std::set<std::string> nodes = nodesOnce(isJob, gangs, own);
  if (nodes.empty() || !anyJob || !areSteeredElsewhere(gangs, own)) return nodes;
  return nodesOnce([](const model::Pod& /*pod*/) { return false; }, gangs, own);
}

std::set<std::string> Landing::nodesOnce(const capacity::PodTest& mayEnd, std::span<const Gang* const> gangs,
                                         const std::vector<std::string>& own) {
  wakeups_.topics.insert({{Topic::Kind::Room}, {Topic::Kind::Neighbours}});
  const auto isLeftOut = [&](const model::Node& node) {
    return !waits(node.name) || std::ranges::binary_search(own, node.name);
  };
  const capacity::Request request{.pods = podsOfAll(gangs), .excluded = isLeftOut};
  constexpr std::size_t kMostPodsTriedAlone = 16;
  std::vector<const model::Pod*> tried;
  std::set<std::string> nodes;
  for (const PodPtr& pod : request.pods) {
    if (std::ranges::any_of(tried, [&](const model::Pod* other) { return landAlike(*pod, *other); })) continue;
    if (tried.size() < kMostPodsTriedAlone) tried.push_back(pod.get());
    if (isSpent()) {
      for (const auto& [name, tracked] : service_.cluster.nodes()) {
        if (!tracked.node->unschedulable && !isLeftOut(*tracked.node)) nodes.insert(name);
      }
      break;
    }
    std::ranges::move(service_.cluster.capacity().landingsOf(*pod, request, mayEnd, steps_),
                      std::inserter(nodes, nodes.end()));
  }
  return nodes;
}

bool Landing::fitElsewhere(std::span<const Gang* const> gangs, const std::vector<std::string>& own) {
  wakeups_.topics.insert({{Topic::Kind::Room}, {Topic::Kind::Neighbours}});
  const auto isLeftOut = [&](const model::Node& node) {
    return waits(node.name) || std::ranges::binary_search(own, node.name);
  };
  return allFit({.pods = podsOfAll(gangs), .excluded = isLeftOut});
}

bool Landing::allFit(const capacity::Request& request) {
  if (isSpent()) return false;
  const capacity::Placement placement = service_.cluster.capacity().place(request);
  steps_ += (10 + placement.pods.size()) * service_.cluster.nodes().size();
  // Of a pod that another scheduler places, no more can be known.
  return std::ranges::all_of(placement.pods,
                             [](const capacity::PodPlacement& each) { return each.reservation.has_value(); });
}

std::string Landing::nodeThatGangsLose(const GangSet& set) {
  wakeups_.topics.insert({{Topic::Kind::Room}, {Topic::Kind::Neighbours}});
  std::vector<PodPtr> pods = podsOfAll(set.gangs);
  const auto isOwn = [&](const std::string& node) { return std::ranges::binary_search(set.nodes, node); };
  std::erase_if(pods, [&](const PodPtr& pod) {
    return !isOwn(pod->node) || takesBack(*service_.cluster.node(pod->node)->node, *pod);
  });
  if (pods.empty()) return {};
  const std::string first = pods.front()->node;
  const auto isLeftOut = [&](const model::Node& node) { return waits(node.name) && !isOwn(node.name); };
  return allFit({.pods = std::move(pods), .excluded = isLeftOut}) ? "" : first;
}

bool Landing::areSteeredElsewhere(std::span<const Gang* const> gangs, const std::vector<std::string>& own) {
  const model::Taint outdated{std::string(model::names::kOutdatedTaint), "", "PreferNoSchedule"};
  const auto ignoresTaint = [&](const PodPtr& pod) { return tolerates(*pod, outdated); };
  return std::ranges::none_of(podsOfAll(gangs), ignoresTaint) && fitElsewhere(gangs, own);
}

}  // namespace draino::drain
