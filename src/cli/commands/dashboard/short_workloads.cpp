#include "commands/dashboard/short_workloads.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "draino/kube/kinds.hpp"

namespace draino::cli::dashboard {
namespace {

struct PodCount {
  std::size_t wanted = 0;
  std::size_t ready = 0;
  bool onNodesOfWork = false;
};

/// By `NAMESPACE/KIND/NAME`, as a turn names them.
using PodCounts = std::map<std::string, PodCount>;

std::string workloadKeyOf(const model::WorkloadSize& size) {
  if (!size.deployment.empty()) return size.ns + "/Deployment/" + size.deployment;
  using enum model::WorkloadKind;
  const char* kind = size.kind == ReplicaSet    ? "/ReplicaSet/"
                     : size.kind == StatefulSet ? "/StatefulSet/"
                                                : "/DaemonSet/";
  return size.ns + kind + size.name;
}

void countPods(const std::vector<model::Pod>& pods, const WorkReading& work, PodCounts& counts) {
  std::set<std::string_view> nodes;
  for (const drain::TurnReport& turn : work.turns) nodes.insert(turn.node);
  for (const model::Pod& pod : pods) {
    const auto count = counts.find(pod.ns() + '/' + model::workloadName(pod));
    if (count == counts.end()) continue;
    count->second.ready += pod.ready && !pod.deleteBy ? 1 : 0;
    count->second.onNodesOfWork |= nodes.contains(pod.node.text());
  }
}

/// One whose only pod was evicted has none left on those nodes.
void markAwaited(const plan::Inputs& cluster, const std::string& policy, PodCounts& counts) {
  for (const model::Node& node : cluster.nodes) {
    for (const model::TurnRecord& turn : node.maintenance.turns) {
      if (turn.policy != policy) continue;
      for (const auto& [key, ready] : turn.workloads) counts[key].onNodesOfWork = true;
      for (const model::TurnPod& named : turn.pods) counts[named.ns + '/' + named.name].onNodesOfWork = true;
    }
  }
}

}  // namespace

model::Result<yaml::Node> shortWorkloadsAsJson(const Sources& sources, const WorkReading& work) {
  const std::string only = sources.onlyNamespace();
  const kube::Scope scope{.ns = sources.cluster() != nullptr ? "" : only};
  PodCounts counts;
  bool anySize = false;
  for (const model::WorkloadKind kind : model::kWorkloadKinds) {
    const auto sizes = sources.source.list<model::WorkloadSize>(scope, kube::workloadKind(kind));
    if (!sizes.error.empty()) return model::Error{sizes.error};
    anySize |= !sizes.items.empty();
    for (const model::WorkloadSize& size : sizes.items) {
      if (only.empty() || size.ns == only)
        counts[workloadKeyOf(size)].wanted += static_cast<std::size_t>(std::max(size.wanted, 0));
    }
  }
  if (!anySize && !sources.source.snapshotName().empty())
    return model::Error{"the snapshot has no ReplicaSets, StatefulSets or DaemonSets"};
  if (const plan::Inputs* cluster = sources.cluster()) {
    countPods(cluster->pods, work, counts);
    markAwaited(*cluster, work.work.policy, counts);
  } else {
    const auto pods = sources.source.list<model::Pod>(scope);
    if (!pods.error.empty()) return model::Error{pods.error};
    countPods(pods.items, work, counts);
  }

  const std::string own = std::string(drain::tenantOf(work.work.policy)) + '/';
  std::vector<std::pair<std::string, PodCount>> lacking;
  for (const auto& [key, count] : counts) {
    if (count.ready < count.wanted && (count.onNodesOfWork || key.starts_with(own))) lacking.emplace_back(key, count);
  }
  std::ranges::stable_sort(lacking, {}, [](const auto& each) {
    return static_cast<double>(each.second.ready) / static_cast<double>(each.second.wanted);
  });
  using yaml::Node;
  Node list = Node::list();
  for (const auto& [key, count] : lacking) {
    Node& entry = list.children.emplace_back(Node::map());
    const std::size_t slash = key.find('/');
    entry.add("namespace", Node::string(key.substr(0, slash))).add("workload", Node::string(key.substr(slash + 1)));
    entry.add("ready", Node::number(count.ready)).add("wanted", Node::number(count.wanted));
  }
  return list;
}

}  // namespace draino::cli::dashboard
