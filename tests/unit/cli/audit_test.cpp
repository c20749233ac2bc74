#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

/// A pod on n1 with the label `app: NAME`. `owner` is `KIND, name: NAME`.
std::string workloadPod(const std::string& app, const std::string& owner, const std::string& spec = "priority: 0") {
  const std::string owners = owner.empty() ? "" : "{kind: " + owner + ", uid: o, controller: true}";
  return fmt::format(
      R"({{kind: Pod, metadata: {{name: {0}-0, namespace: team, uid: {0}, labels: {{app: {0}, pod-template-hash: h}}, )"
      R"(ownerReferences: [{1}]}}, spec: {{nodeName: n1, containers: [{{name: c}}], {2}}}, )"
      R"(status: {{phase: Running, conditions: [{{type: Ready, status: "True"}}]}}}})",
      app, owners, spec);
}

std::string closedBudget(const std::string& app) {
  return fmt::format(
      "{{kind: PodDisruptionBudget, metadata: {{name: {0}, namespace: team}}, spec: {{selector: {{matchLabels: "
      "{{app: {0}}}}}}}, status: {{disruptionsAllowed: 0, expectedPods: 1, desiredHealthy: 1, currentHealthy: 1}}}}",
      app);
}

std::string deploymentWith(const std::string& strategy) {
  return "{kind: Deployment, metadata: {name: api, namespace: team, uid: d}, spec: {strategy: {type: " + strategy +
         "}}}";
}

/// The exit status, the count of drainable nodes, and each workload with its fix.
std::string auditInBrief(Objects objects, std::vector<std::string> args = {}) {
  objects.push_back(tenant());
  args.insert(args.begin(), {"audit", "-ojson"});
  const Ran ran = onSnapshot(cluster(objects), args);
  const yaml::Node json = jsonOf(ran);
  std::string brief = fmt::format("{}; {} of {}", ran.status, json["drainable"].text, json["nodes"].text);
  for (const yaml::Node& each : json["findings"].children) {
    brief += fmt::format("; {} {}", each["workload"].text, each["fix"].text);
  }
  return brief;
}

TEST_CASE("audit gives each workload that would not move the smallest setting that mends it") {
  const std::string api = workloadPod("api", "ReplicaSet, name: api-h");
  const auto withVolume = [](const std::string& name) {
    return workloadPod("api", "ReplicaSet, name: api-h", "volumes: [{name: " + name + ", emptyDir: {}}]");
  };
  const std::vector<std::pair<Objects, std::string>> cases{
      {{api}, "0; 6 of 6"},
      {{workloadPod("db", "StatefulSet, name: db")},
       R"(1; 5 of 6; StatefulSet/db workloads: [{selector: "app=db", evict: true}])"},
      {{withVolume("istio-envoy")}, "1; 5 of 6; Deployment/api scratchVolumes: [istio-envoy]"},
      {{withVolume("data")},
       R"(1; 5 of 6; Deployment/api workloads: [{selector: "app=api", evict: true}])"
       "\n# what its emptyDir volumes hold is lost when it is evicted"},
      {{api, closedBudget("api"), deploymentWith("RollingUpdate")},
       R"(1; 5 of 6; Deployment/api workloads: [{selector: "app=api", surge: true}])"
       "\nallowPodPatch: true"},
      {{api, closedBudget("api"), deploymentWith("Recreate")},
       "1; 5 of 6; Deployment/api # let the budget allow one disruption, as with maxUnavailable: 1; it cannot surge, "
       "as its Deployment's strategy is Recreate"},
      {{workloadPod("big", "Job, name: big", "nodeSelector: {pool: none}")},
       "1; 5 of 6; Job/big # add a node that it fits on"}};
  for (const auto& [objects, expected] : cases) CHECK(auditInBrief(objects) == expected);
}

TEST_CASE("audit finds nothing once its suggestion is in force, and -n leaves other namespaces out") {
  const std::string db = workloadPod("db", "StatefulSet, name: db");
  CHECK(auditInBrief({db, config("workloads: [{selector: app=db, evict: true}]")}) == "0; 6 of 6");
  CHECK(auditInBrief({db, "{kind: Namespace, metadata: {name: other}}"}, {"-n", "other"}) == "0; 0 of 0");
  checkRan(onSnapshot(cluster({db, tenant()}), {"audit", "-n", "typo"}), 2, "there is no namespace");
  checkRan(onSnapshot(cluster({db, tenant()}), {"audit"}), 1, "5 of 6 nodes would drain; 1 workload would not move.");
}

TEST_CASE("audit never suggests overriding evict: false, even where --protection-limit would end it") {
  const Objects objects{workloadPod("db", "StatefulSet, name: db"),
                        config("workloads: [{selector: app=db, evict: false}]")};
  CHECK(auditInBrief(objects, {"--", "--protection-limit=1h"}) ==
        "1; 5 of 6; StatefulSet/db # lift the protection if the pod may go");
}

}  // namespace
}  // namespace draino::cli::testing
