#include "draino/kube/json_writer.hpp"
#include "draino/kube/snapshot.hpp"
#include "rig.hpp"

namespace draino::kube {
namespace {

model::Pod podAnnotated(const model::Labels& annotations, std::string_view name = "p") {
  JsonWriter json;
  json.beginObject().field("kind", "Pod").beginObject("metadata").field("name", name).beginObject("annotations");
  for (const auto& [key, value] : annotations) json.field(key, value);
  json.endObject().beginObject("labels").field("app", "db").field("pod-name", name);
  return Snapshot::parse(json.endObject().endObject().endObject().take())->all<model::Pod>()->at(0);
}

}  // namespace

TEST_CASE(
    "pods that differ in a network plugin's values share their annotations, and any value can still be asked for") {
  const auto withAddress = [](const std::string& address) {
    return podAnnotated({{"cni/ip", address}, {"keep", "true"}, {"owner", "the payments team"}});
  };
  const model::Pod first = withAddress("10.0.0.1");
  const model::Pod second = withAddress("10.0.0.2");
  CHECK(first.annotations.kept() == second.annotations.kept());
  CHECK(first.annotations != second.annotations);
  CHECK((first.annotations.has("cni/ip") && first.annotations.has("cni/ip", "10.0.0.1")));
  CHECK((first.annotations.has("keep", "true") && first.annotations.has("owner", "the payments team")));
  CHECK(!first.annotations.has("cni/ip", "10.0.0.2"));
  CHECK(!first.annotations.has("cni/ip", "the payments team"));
  CHECK(!first.annotations.has("cni/ip", ""));
  CHECK(!first.annotations.has("absent", "10.0.0.1"));
}

TEST_CASE("values that are parsed stay whole, and those of a pod with very many are still known") {
  model::Labels annotations{{"karpenter.sh/do-not-disrupt", "1h30m15s"}};
  CHECK(*podAnnotated(annotations).annotations.find("karpenter.sh/do-not-disrupt") == "1h30m15s");
  for (int number = 0; number < 100; ++number) annotations.set(std::to_string(number), fmt::format("value {}", number));
  const model::Pod pod = podAnnotated(annotations);
  for (const auto& [key, value] : annotations)
    CHECK((pod.annotations.has(key, value) && !pod.annotations.has(key, "another")));
}

TEST_CASE("pods whose labels differ share the entries that they have in common") {
  const model::Pod first = podAnnotated({}, "db-0");
  const model::Pod second = podAnnotated({}, "db-1");
  CHECK(first.labels->find("app") == second.labels->find("app"));
  CHECK(*second.labels == model::Labels{{"app", "db"}, {"pod-name", "db-1"}});
}

TEST_CASE("a UID reads and sorts as its text, whether or not it is a UUID") {
  const std::vector<std::string> sorted{"",
                                        "00000000-0000-0000-0000-000000000000",
                                        "00000000-0000-0000-0000-000000000001",
                                        "0a1b2c3d-4e5f-6789-ABCD-ef0123456789",
                                        "0a1b2c3d-4e5f-6789-abcd-ef0123456789",
                                        "0a1b2c3d-4e5f-6789-abcd-ef0123456789-2",
                                        "ffffffff-0000-0000-0000-00000000000g",
                                        "ffffffff-ffff-ffff-ffff-ffffffffffff",
                                        "u-1"};
  for (const std::string& a : sorted) {
    CHECK(model::Uid(a).text() == a);
    for (const std::string& b : sorted) CHECK(((model::Uid(a) <=> model::Uid(b)) == (a <=> b)));
  }
}

}  // namespace draino::kube
