#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

struct GangPod {
  std::string labels;
  std::string annotations;
  std::string spec = "priority: 0";
};

/// The gangs that an audit finds among one such pod on each of two nodes.
yaml::Node auditedGangs(const GangPod& mark, const std::string& keys) {
  Objects objects{tenant(), config("roll: r1, maxCordoned: 100%, " + keys)};
  for (const std::string name : {"n1", "n2"}) {
    std::string text = pod({"on-" + name, name, "4", mark.annotations, mark.spec});
    if (!mark.labels.empty()) text.insert(text.find("app: web"), mark.labels + ", ");
    objects.insert(objects.end(), {node({name}), text});
  }
  return jsonOf(onSnapshot(objects, {"audit", "-ojson", "--cluster-max-cordoned=100%"}))["gangs"];
}

std::string gangNames(const GangPod& mark, const std::string& keys = "") {
  std::string names;
  const yaml::Node gangs = auditedGangs(mark, keys);
  for (const yaml::Node& gang : gangs.children)
    names += fmt::format("{} on {}", yaml::toJson(gang["name"]), yaml::toJson(gang["nodeCount"]));
  return names;
}

TEST_CASE("each kind of mark makes a gang") {
  const std::vector<std::pair<GangPod, std::string>> cases{
      {{"leaderworkerset.sigs.k8s.io/group-key: k, leaderworkerset.sigs.k8s.io/name: llm, "
        "leaderworkerset.sigs.k8s.io/group-index: '0'"},
       "LeaderWorkerSet/llm-0"},
      {{"jobset.sigs.k8s.io/jobset-uid: u, jobset.sigs.k8s.io/jobset-name: a"}, "JobSet/a"},
      {{"ray.io/worker-group-replica-name: a"}, "KubeRay/a"},
      {{.spec = "schedulingGroup: {podGroupName: a}"}, "PodGroup/a"},
      {{.spec = "workloadRef: {name: a, podGroup: b, podGroupReplicaKey: c}"}, "PodGroup/a.b.c"},
      {{"kueue.x-k8s.io/pod-group-name: a"}, "Kueue/a"},
      {{.annotations = "scheduling.k8s.io/group-name: a"}, "Volcano/a"},
      {{.annotations = "scheduling.k8s.io/group-name: podgroup-r, scheduling.volcano.sh/group-min-member: '2'"},
       "Volcano/podgroup-r"},
      {{"scheduling.x-k8s.io/pod-group: a"}, "Coscheduling/a"},
  };
  for (const auto& [mark, name] : cases) CHECK(gangNames(mark) == fmt::format(R"("{}" on 2)", name));
}

TEST_CASE("an empty mark, Volcano's default group and gang: false make none") {
  CHECK(gangNames({"kueue.x-k8s.io/pod-group-name: ''"}) == "");
  CHECK(gangNames({.annotations = "scheduling.k8s.io/group-name: podgroup-r"}) == "");
  CHECK(gangNames({"kueue.x-k8s.io/pod-group-name: a"}, "workloads: [{gang: false}]") == "");
}

}  // namespace
}  // namespace draino::cli::testing
