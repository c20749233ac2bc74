#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "draino/yaml/load.hpp"
#include "drainoctl.hpp"

/// Small clusters, written as YAML's flow maps and handed to drainoctl as snapshots on standard input.
namespace draino::cli::testing {

using Objects = std::vector<std::string>;

struct NodeSpec {
  std::string name;
  bool bad = false;
  std::string pool = "a";
  /// The members of `draino/record` besides its version, installation and policy. Such a node is cordoned.
  std::string record;
};

inline std::string node(const NodeSpec& spec) {
  const std::string record =
      fmt::format(R"(draino/record: '{{"version":1,"installation":"draino","policy":"team/default","ownCordon":true,)"
                  R"("longestTrigger":"0s","cordonedAt":"2020-01-01T00:00:00Z",{}}}')",
                  spec.record);
  return fmt::format(R"({{kind: Node, metadata: {{name: {0}, uid: {0}, labels: {{pool: {1}}}, annotations: {{{2}}}}}, )"
                     R"(spec: {{unschedulable: {3}}}, status: {{allocatable: {{cpu: "4", memory: 8Gi, pods: "110"}}, )"
                     R"(conditions: [{{type: Ready, status: "True"}}, {{type: KernelDeadlock, status: "{4}"}}]}}}})",
                     spec.name, spec.pool, spec.record.empty() ? "" : record, !spec.record.empty(),
                     spec.bad ? "True" : "False");
}

struct PodSpec {
  std::string name;
  std::string node;
  std::string cpu = "1";
  std::string annotations;
  /// Further members of its spec.
  std::string spec = "priority: -1";
};

inline std::string pod(const PodSpec& spec) {
  return fmt::format(
      R"({{kind: Pod, metadata: {{name: {0}, namespace: team, uid: {0}, labels: {{app: web}}, annotations: {{{3}}}, )"
      R"(creationTimestamp: "2020-01-01T00:00:00Z", )"
      R"(ownerReferences: [{{kind: ReplicaSet, uid: r, controller: true}}]}}, )"
      R"(spec: {{nodeName: {1}, nodeSelector: {{pool: a}}, )"
      R"(containers: [{{name: c, resources: {{requests: {{cpu: "{2}"}}}}}}], {4}}}, )"
      R"(status: {{phase: Running, conditions: [{{type: Ready, status: "True"}}]}}}})",
      spec.name, spec.node, spec.cpu, spec.annotations, spec.spec);
}

inline std::string tenant(const std::string& annotations = "draino/allowed-nodes: pool=a") {
  return fmt::format("{{kind: Namespace, metadata: {{name: team, annotations: {{{}}}}}}}", annotations);
}

/// A policy for every granted node that has KernelDeadlock, with these further keys.
inline std::string config(const std::string& keys = {}, const std::string& annotations = {}) {
  return fmt::format(R"({{kind: ConfigMap, metadata: {{name: draino-config, namespace: team, annotations: {{{}}}}}, )"
                     R"(data: {{config.yaml: '{{nodeSelector: "*", conditions: [KernelDeadlock], {}}}'}}}})",
                     annotations, keys);
}

inline std::string budget(int allowed) {
  return fmt::format(
      "{{kind: PodDisruptionBudget, metadata: {{name: web, namespace: team}}, "
      "spec: {{selector: {{matchLabels: {{app: web}}}}}}, status: {{disruptionsAllowed: {}}}}}",
      allowed);
}

inline std::string lease(const std::string& annotations, const std::string& ns = "kube-system") {
  return fmt::format(R"({{kind: Lease, metadata: {{name: draino, namespace: {}, resourceVersion: "1", )"
                     R"(annotations: {{{}}}}}, spec: {{holderIdentity: draino-0}}}})",
                     ns, annotations);
}

/// In the order in which kubectl prints a List.
inline std::string snapshotOf(const Objects& objects) {
  return fmt::format("apiVersion: v1\nitems:\n- {}\nkind: List\n", fmt::join(objects, "\n- "));
}

/// The bad node n1 with the pod `web`, the healthy n2, and nodes of another pool that keep the cluster's limits away.
inline Objects cluster(Objects more) {
  more.insert(more.end(), {node({"n1", true}), node({"n2"}), pod({"web", "n1"})});
  for (const char* name : {"x1", "x2", "x3", "x4"}) more.push_back(node({name, false, "b"}));
  return more;
}

inline Ran onSnapshot(const Objects& objects, std::vector<std::string> args, bool terminal = false) {
  args.insert(args.begin() + 1, "--snapshot=-");
  return drainoctl(args, snapshotOf(objects), terminal);
}

inline yaml::Node jsonOf(const Ran& ran) {
  const yaml::Loaded loaded = yaml::load(ran.out);
  REQUIRE_MESSAGE(loaded.documents.size() == 1, (ran.out + ran.err));
  return loaded.documents.front();
}

}  // namespace draino::cli::testing
