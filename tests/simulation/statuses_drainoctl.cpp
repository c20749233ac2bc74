// Holds the counts that `drainoctl status` prints to the nodes. No write carries them, so it runs the command.
#include <sstream>

#include "draino/cli/run.hpp"
#include "json.hpp"
#include "statuses.hpp"

namespace draino::sim {
namespace {

std::string snapshotOf(const Stage& stage) {
  std::string text;
  const auto add = [&](const char* kind, const Feed& feed) {
    text += fmt::format(R"({{"kind":"{}List","items":[{}]}})", kind, fmt::join(feed.listAt(stage.latest), ","));
  };
  add("Node", stage.nodes);
  add("Pod", stage.pods);
  add("Namespace", stage.namespaces);
  add("ConfigMap", stage.configMaps);
  add("PodDisruptionBudget", stage.budgets);
  add("Lease", stage.leases);
  add("Deployment", stage.deployments);
  add("ReplicaSet", stage.replicaSets);
  add("StatefulSet", stage.statefulSets);
  add("DaemonSet", stage.daemonSets);
  add("Service", stage.services);
  return text;
}

Verdict checkDrainsOf(const View& view, const Policy& policy, int used) {
  const auto count = [&](const auto& test) {
    return std::ranges::count_if(view.nodes, [&](const auto& entry) { return test(*entry.second); });
  };
  // While planned work waits, its limit counts every node that has its turn.
  const bool waits =
      count([&](const Node& node) { return !node.record && std::ranges::count(view.planning(node), &policy) > 0; }) > 0;
  const auto least =
      count([&](const Node& node) { return waits ? view.hasTurnOf(policy, node) : view.holdsSlotOf(policy, node); });
  const auto most =
      count([&](const Node& node) { return view.mayHaveTurnOf(policy, node); }) + view.openTurnsOfGoneNodes(policy);
  view.tally.tested("drains in use", least > 0);
  if (least <= used && used <= most) return {};
  return Violation{"drains in use", fmt::format("drainoctl shows {} of {} for {}, and not {} to {}", used,
                                                policy.maxConcurrentDrains, policy.id(), least, most)};
}

}  // namespace

Verdict checkDrainsInUse(const View& truth) {
  if (std::ranges::none_of(truth.nodes, [](const auto& entry) { return entry.second->record.has_value(); })) return {};
  // A snapshot does not tell which of two installations still runs.
  if (truth.tally.skipIf(truth.stage.hadRival, "drains in use: there were two installations") ||
      truth.tally.skipIf(truth.pods.empty() || truth.stage.configMaps.all().empty(),
                         "drains in use: drainoctl takes no snapshot without pods or policies")) {
    return {};
  }
  std::istringstream in(snapshotOf(truth.stage));
  std::ostringstream out;
  std::ostringstream err;
  cli::Console console{in, out, err};
  cli::run({"status", "--snapshot", "-", "-o", "json"}, console);
  const rapidjson::Document status = parseJson(out.str());
  if (valueAt(status, {"tenants"}) == nullptr) return Violation{"drains in use", "drainoctl fails: " + err.str()};
  for (const rapidjson::Value& tenant : itemsAt(status, {"tenants"})) {
    for (const rapidjson::Value& shown : itemsAt(tenant, {"policies"})) {
      const Policy* policy = truth.policy(textAt(shown, {"policy"}));
      if (policy == nullptr) continue;
      if (Verdict verdict = checkDrainsOf(truth, *policy, valueAt(shown, {"drains", "used"})->GetInt())) return verdict;
    }
  }
  return {};
}

}  // namespace draino::sim
