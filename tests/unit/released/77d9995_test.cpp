// The directory 77d9995 holds annotations byte for byte as that release wrote them. Never edit them.

#include <fstream>
#include <iterator>

#include "draino/drain/tenant.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/policy/keys.hpp"
#include "draino/status/stored.hpp"
#include "unit/cli/snapshot.hpp"

namespace draino::cli::testing {
namespace {

std::string stored(const std::string& name) {
  std::ifstream file(DRAINO_SOURCE_DIR "/tests/unit/released/77d9995/" + name);
  REQUIRE(file);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string asYaml(const std::string& text) {
  return yaml::toJson(yaml::Node::string(text));
}

std::string storedNode(const std::string& name, const std::string& record) {
  return fmt::format(
      "{{kind: Node, metadata: {{name: {0}, labels: {{kubernetes.io/hostname: {0}}}, annotations: {{draino/record: "
      "{1}}}}}, "
      "spec: {{unschedulable: true}}, status: {{conditions: [{{type: KernelDeadlock, status: 'True'}}]}}}}",
      name, asYaml(stored(record)));
}

TEST_CASE("released records and a released handover open with nothing lost") {
  for (const char* name : {"record-blocked.json", "record-incomplete.json"}) {
    const auto record = kube::decodeRecord(stored(name));
    REQUIRE(record);
    CHECK(kube::encodeRecord(*record) == stored(name));
  }
  const auto handover = kube::decodeHandover(stored("handover.json"));
  REQUIRE(handover);
  CHECK(kube::encodeHandover(*handover) == stored("handover.json"));
}

TEST_CASE("a released record goes by the Lease's name alone, until it is signed") {
  const policy::Settings here{.ownNamespace = "ops"};
  const policy::Settings there{.ownNamespace = "elsewhere"};
  model::Record record = *kube::decodeRecord(stored("record-blocked.json"));
  CHECK((here.wrote(record) && there.wrote(record)));
  CHECK_FALSE(policy::Settings{.installation = "other"}.wrote(record));

  here.sign(record);
  const std::string text = kube::encodeRecord(record);
  CHECK(here.wrote(*kube::decodeRecord(text)));
  CHECK_FALSE(there.wrote(*kube::decodeRecord(text)));
}

TEST_CASE("a released status opens with nothing lost, and its verdict depends on its errors alone") {
  const std::string text = stored("status.json");
  status::Tenant tenant = status::decode({.ns = "payments", .annotations = {{"draino/status", text}}}).value();
  CHECK(status::encode(tenant, {"ops", "draino"}) == text);

  tenant.warnings.emplace_back("new");
  tenant.policies.clear();
  CHECK(status::digestOfVerdict(status::encode(tenant, {})) == status::digestOfVerdict(text));
  tenant.errors.pop_back();
  CHECK(status::digestOfVerdict(status::encode(tenant, {})) != status::digestOfVerdict(text));
}

TEST_CASE("a released last-accepted text stays in force") {
  const model::ConfigMap broken{.ns = "payments",
                                .annotations = {{"draino/last-accepted", stored("last-accepted.yaml")}}};
  const drain::TenantConfig config = drain::readTenant(broken, std::nullopt, {});
  CHECK(config.acceptedText == stored("last-accepted.yaml"));
  REQUIRE(config.policies.size() == 2);
  for (const policy::Policy& policy : config.policies) {
    CHECK(policy.selects({{"kubernetes.io/hostname", "n12"}}));
    CHECK_FALSE(policy.selects({{"kubernetes.io/hostname", "x1"}}));
    CHECK(policy.protectedPods.at(0).nameRegex.value().foundIn("backup-1"));
    CHECK(policy.conditions.at(1).text() == "Ready=Unknown,10m");
    CHECK(policy.skipDrain == (policy.name == "watch"));
  }
}

TEST_CASE("drainoctl reads a released status, and the flags on the Lease that it names") {
  std::string guest = pod({"backup-1", "n1"});
  guest.replace(guest.find("team"), 4, "shop");
  const Objects objects{"{kind: Namespace, metadata: {name: payments, annotations: {draino/allowed-nodes: '*'}}}",
                        fmt::format("{{kind: ConfigMap, metadata: {{name: draino-config, namespace: payments, "
                                    "annotations: {{draino/status: {}, draino/last-accepted: {}}}}}}}",
                                    asYaml(stored("status.json")), asYaml(stored("last-accepted.yaml"))),
                        lease(fmt::format("draino/flags: {}, draino/handover: {}", asYaml(stored("flags.json")),
                                          asYaml(stored("handover.json"))),
                              "ops"),
                        storedNode("n1", "record-incomplete.json"),
                        storedNode("n2", "record-blocked.json"),
                        guest};
  const Ran status = onSnapshot(objects, {"status"});
  checkRan(status, 0, "ops/draino, led by draino-0");
  checkRan(status, 0, "pods remain: 1 pod of other namespaces\n");
  checkRan(status, 0, "evicted pods have not gone: payments/stuck (still terminating)");
  const yaml::Node flags = jsonOf(onSnapshot(objects, {"plan", "-ojson"}))["flags"];
  CHECK(flags["source"].text == "lease");
  CHECK(yaml::toJson(flags["args"]) == yaml::toJson(yaml::load(stored("flags.json")).documents.at(0)["args"]));
}

}  // namespace
}  // namespace draino::cli::testing
