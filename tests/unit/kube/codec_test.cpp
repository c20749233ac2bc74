#include "draino/kube/annotations.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/snapshot.hpp"
#include "draino/kube/supporting.hpp"
#include "rig.hpp"

namespace draino::kube {
namespace {

template <class T>
std::vector<T> decodeAll(std::string json) {
  const auto snapshot = Snapshot::parse(std::move(json));
  REQUIRE_MESSAGE(snapshot, snapshot.error().message);
  auto objects = snapshot->all<T>();
  REQUIRE_MESSAGE(objects, objects.error().message);
  return std::move(*objects);
}

std::string refusalOfNodes(std::string json) {
  const auto snapshot = Snapshot::parse(std::move(json));
  if (!snapshot) return snapshot.error().message;
  const auto nodes = snapshot->all<model::Node>();
  return nodes ? "accepted" : nodes.error().message;
}

model::Node nodeWithRecord(const std::string& record) {
  JsonWriter json;
  json.beginObject().field("kind", "Node").beginObject("metadata").field("name", "n");
  json.beginObject("annotations").field("draino/record", record).endObject().endObject().endObject();
  return decodeAll<model::Node>(json.take()).at(0);
}

std::string replicaJson(std::string_view name) {
  return fmt::format(
      R"({{"kind":"Pod","metadata":{{"namespace":"shop","name":"{0}","uid":"u-{0}","labels":{{"app":"web"}},
    "annotations":{{"keep":"yes","kubectl.kubernetes.io/last-applied-configuration":"{0}"}},
    "deletionTimestamp":"2026-01-01T00:00:00Z","deletionGracePeriodSeconds":7,
    "ownerReferences":[{{"kind":"Job","uid":"j"}},{{"kind":"ReplicaSet","uid":"rs","controller":true}}]}},
    "spec":{{"nodeName":"n1","priority":9,"terminationGracePeriodSeconds":9223372036854775807,
      "volumes":[{{"name":"tmp","emptyDir":{{}}}},{{"name":"token-{0}","projected":{{}}}}],
      "tolerations":[{{"operator":"Exists"}}]}},
    "status":{{"phase":"Running","conditions":[{{"type":"Ready","status":"True"}}]}}}})",
      name);
}

constexpr std::string_view kLeastRecord =
    R"({"version":1,"installation":"draino","policy":"a/b","state":"draining","ownCordon":true,)"
    R"("cordonedAt":"2026-01-01T00:00:00Z","longestTrigger":"10m"})";

std::string leastRecordWith(std::string_view from, std::string_view to) {
  std::string text(kLeastRecord);
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("a node is decoded to the compact model") {
  const model::Node node =
      decodeAll<model::Node>(R"({"kind":"Node","metadata":{"name":"n1","uid":"u","resourceVersion":"7",
    "labels":{"pool":"a"},"annotations":{"draino/ignore":"true","draino/drain-retry":"true"}},
    "spec":{"unschedulable":true,"taints":[{"key":"k","effect":"NoSchedule"}]},
    "status":{"conditions":[{"type":"Ready","status":"False","lastHeartbeatTime":null,
                             "lastTransitionTime":"2026-01-01T00:00:00Z"}]}})")
          .at(0);
  CHECK(node.resourceVersion == "7");
  CHECK(node.labels.has("pool", "a"));
  CHECK((node.unschedulable && node.ignored && node.retryRequested));
  CHECK(node.taints == std::vector<model::Taint>{{"k", "", "NoSchedule"}});
  CHECK((node.conditions.at(0).status == model::ConditionStatus::False));
  CHECK(node.conditions.at(0).lastTransition == test::VirtualExecutor::kStart);
  CHECK((!node.conditions.at(0).lastHeartbeat && !node.record && node.recordError.empty()));
}

TEST_CASE("pods of one workload share their parts, which go with the last of them") {
  auto pods = decodeAll<model::Pod>(replicaJson("a") + "\n" + replicaJson("b"));
  const model::Pod& pod = pods.at(0);
  CHECK((pod.ns() == "shop" && pod.node == "n1" && pod.ready && pod.phase == model::PodPhase::Running));
  CHECK((pod.deleteBy == test::VirtualExecutor::kStart && pod.deletionGrace == 7s));
  CHECK((pod.shape->controllerKind == "ReplicaSet" && pod.shape->priority == 9 && pod.shape->gracePeriod > 8760h));
  CHECK(pod.shape->emptyDirs == std::vector<std::string>{"tmp"});
  CHECK(pod.shape->tolerations.at(0).anyValue);
  CHECK(*pod.annotations.kept() == model::Labels{{"keep", "yes"}});
  CHECK((pod.shape == pods.at(1).shape && pod.labels == pods[1].labels && pod.annotations == pods[1].annotations));

  // The pool has let go with the last pod, and starts anew.
  pods.clear();
  CHECK(decodeAll<model::Pod>(replicaJson("c")).at(0).shape->priority == 9);
}

TEST_CASE("each kind is picked out of a mixed list") {
  const std::string list = R"({"kind":"List","apiVersion":"v1","items":[
    {"kind":"ConfigMap","metadata":{"name":"c","annotations":{"draino/status":"s","other":"x"}},
     "data":{"a":"1"},"binaryData":{"b":"//5hAA=="}},
    {"kind":"Node","apiVersion":"longhorn.io/v1","metadata":{"name":"not-ours"}},
    {"kind":"Lease","metadata":{"name":"n1","namespace":"kube-node-lease"},"spec":{"renewTime":"t"}},
    {"kind":"Lease","metadata":{"name":"draino","namespace":"kube-system"}},
    {"kind":"PodDisruptionBudget","metadata":{"name":"lags","generation":2},"spec":{"selector":{}},
     "status":{"observedGeneration":1,"disruptionsAllowed":3}},
    {"kind":"PodDisruptionBudget","metadata":{"name":"none"},"status":{"disruptionsAllowed":3}},
    {"kind":"PodDisruptionBudget","metadata":{"name":"some"},"spec":{"selector":{"matchLabels":{"a":"1"},
     "matchExpressions":[{"key":"b","operator":"DoesNotExist"}]}}}]}
    {"kind":"NamespaceList","items":[{"metadata":{"name":"shop"}}]})";
  const model::ConfigMap map = decodeAll<model::ConfigMap>(list).at(0);
  CHECK(map.data == model::Labels{{"a", "1"}, {"b", std::string{'\xff', '\xfe', 'a', '\0'}}});
  CHECK(map.annotations.size() == 1);
  CHECK(decodeAll<model::Node>(list).empty());
  CHECK(decodeAll<model::Heartbeat>(list).size() == 1);
  CHECK(decodeAll<model::Namespace>(list).at(0).name == "shop");
  const auto budgets = decodeAll<model::Pdb>(list);
  CHECK((budgets.at(0).selector && budgets[0].disruptionsAllowed == 0));
  CHECK((!budgets.at(1).selector && budgets[1].disruptionsAllowed == 3));
  CHECK(budgets.at(2).selector->matches({{"a", "1"}}));
  CHECK(!budgets[2].selector->matches({{"a", "1"}, {"b", "2"}}));
}

TEST_CASE("malformed JSON is refused with its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "cut short"},
      {R"({"kind":"List","items":[{"kind":"No)", "cut short"},
      {R"({"kind":"Node",})", "invalid JSON"},
      {std::string(100'000, '['), "nested deeper than 16384"},
      {R"({"managedFields":[{"fieldsV1":{"f:a":{})", "cut short"},
      {R"({"managedFields":[{"fieldsV1":{"f:a\)", "cut short"},
      {"[]", "the document is not an object"},
      {"{}", "kind is missing"},
      {R"({"kind":"Node"})", "Node (unnamed): name is missing"},
      {R"({"kind":"Node","metadata":{"name":"n1"},"spec":{"taints":{}}})", "Node n1: taints is not a list"},
      {R"({"kind":"Node","metadata":{"name":"n1","labels":{"a":1}}})", "Node n1: a is not a string"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string refusal = refusalOfNodes(text);
    CHECK_MESSAGE(contains(refusal, cause), refusal);
  }
}

TEST_CASE("managed fields and a claim's raw JSON are passed over, but not a device's properties of those names") {
  const auto snapshot = Snapshot::parse(R"({"apiVersion":"resource.k8s.io/v1","kind":"ResourceSlice","metadata":{
      "managedFields":[{"fieldsType":"FieldsV1","fieldsV1":{"k:{\"a\":\"}\\\\\"}":{".":{}}}},
                       {"fieldsType":"FieldsV1","fieldsV1":{}}],"name":"s"},
      "opaque":{"driver":"d","parameters":{"half a pair":"\ud800","number":0e999}},
      "status":{"devices":[{"device":"a"}, {"data": {"half a pair":"\ud800"}}]},
      "spec":{"driver":"d","devices":[{"name":"gpu",
          "attributes":{"driver":{"string":"x"},"fieldsV1":{"int":1},"parameters":{"int":2}},
          "capacity":{"parameters":{"value":"7G"}}}]}})");
  REQUIRE_MESSAGE(snapshot, snapshot.error().message);
  const auto slices = snapshot->all(supportingKind(model::SupportingKind::ResourceSlice));
  REQUIRE_MESSAGE(slices, slices.error().message);
  CHECK(slices->at(0).name == "s");
  const model::Device& device = std::get<model::ResourceSlice>(slices->at(0).content).devices.at(0);
  CHECK(device.attributes.at(1) == model::DeviceProperty{"d", "fieldsV1", std::int64_t{1}});
  CHECK(device.attributes.at(2) == model::DeviceProperty{"d", "parameters", std::int64_t{2}});
  CHECK(device.capacity.at(0).name == "parameters");
}

TEST_CASE("a record and a handover come back as they were written") {
  const model::WallTime time = test::VirtualExecutor::kStart + 123ms;
  const model::Record full{"draino",
                           "a/\"b",
                           model::NodeState::Blocked,
                           true,
                           true,
                           time,
                           {"Ready=False,3s"},
                           1500ms,
                           {"platform"},
                           3,
                           time,
                           {"u1"},
                           time,
                           2};
  CHECK(nodeWithRecord(encodeRecord(full)).record == full);
  CHECK(nodeWithRecord(encodeRecord({})).record == model::Record{});
  const model::Handover handover{{{"a/b", time}}, {"", "zone-1"}};
  CHECK(*decodeHandover(encodeHandover(handover)) == handover);
  CHECK(!decodeHandover(R"({"version":2})"));
}

TEST_CASE("a record may have unknown fields, but a damaged or newer one is reported") {
  CHECK((nodeWithRecord(leastRecordWith("{", R"({"later":[{}],)")).record->state == model::NodeState::Draining));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "cut short"},
      {"null", "version is missing"},
      {std::string(kLeastRecord) + '\0' + "x", "text after the value"},
      {leastRecordWith(":1", ":2"), "version 2"},
      {leastRecordWith("draining", "melting"), "state is not a known state"},
      {leastRecordWith("ownCordon", "own"), "ownCordon is missing"},
      {leastRecordWith("2026-01", "2026-13"), "cordonedAt is not"},
      {leastRecordWith("2026-01-01T00:00:00Z", "9999-12-31T23:00:00-05:00"), "cordonedAt is not"},
      {leastRecordWith("10m", "-1s"), "longestTrigger is not"},
      {leastRecordWith("{", R"({"timesBlocked":-1,)"), "timesBlocked is not a count"},
  };
  for (const auto& [text, cause] : cases) {
    const model::Node node = nodeWithRecord(text);
    CHECK(!node.record);
    CHECK_MESSAGE(contains(node.recordError, cause), node.recordError);
  }
}

TEST_CASE("a status names its installation, unless it is damaged") {
  CHECK(installationOf(R"({"installation":{"namespace":"ops","name":"draino"}})") == Installation{"ops", "draino"});
  for (const char* text : {"", "{}", R"({"installation":"x"})", R"({"installation":{"name":"x"}})"}) {
    CHECK(!installationOf(text));
  }
}

TEST_CASE("written JSON is valid UTF-8, and text stays text") {
  JsonWriter json;
  json.beginObject().field("a\"", "x\\\n\x1b\xc2\x9b\xffé{").field("n", -3).field("yes", true);
  json.beginArray("list").value(1).beginObject().endObject().null().endArray().endObject();
  CHECK(json.text() == R"({"a\"":"x\\\n\u001b\u009b\ufffdé{","n":-3,"yes":true,"list":[1,{},null]})");
}

}  // namespace draino::kube
