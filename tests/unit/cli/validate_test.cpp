#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "draino/yaml/load.hpp"
#include "drainoctl.hpp"

namespace draino::cli::testing {
namespace {

const std::string kBarePolicy = "nodeSelector: pool=a\nconditions: [KernelDeadlock]\n";
const std::string kHead = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: draino-config, namespace: team}\n";
const std::string kConfigMap = kHead + "data:\n  config.yaml: |\n    nodeSelector: pool=a\n    conditions: [A]\n";

Ran validate(const std::string& input) {
  return drainoctl({"validate", "-"}, input);
}

}  // namespace

TEST_CASE("every sample is valid, with no warning") {
  int samples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(DRAINO_SOURCE_DIR "/configs")) {
    if (entry.path().extension() != ".yaml") continue;
    checkRan(drainoctl({"validate", "--strict", "--allow-pod-patch", entry.path()}), 0, " valid\n");
    ++samples;
  }
  CHECK(samples >= 5);
  checkRan(drainoctl({"validate", DRAINO_SOURCE_DIR "/configs"}), 0, "several-pools.yaml: shop/queues is valid");
}

TEST_CASE("every policy in the manual's page on policies is valid") {
  std::ifstream file(DRAINO_SOURCE_DIR "/docs/policies.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  const std::string fence = "```yaml\n";
  REQUIRE(page.find(fence) != std::string::npos);
  for (auto at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    checkRan(validate(page.substr(at, page.find("```", at) - at)), 0, "0 warnings");
  }
}

TEST_CASE("policies are found in bare files, manifests, Lists and streams of objects") {
  checkRan(drainoctl({"-n", "web", "validate", "-"}, kBarePolicy), 0, "<stdin>: web/default is valid");
  const std::string item =
      R"("metadata": {"name": "draino-config", "namespace": "team"}, "data": {"nodeSelector": "*", "conditions": "A"})";
  for (const std::string& input :
       {kConfigMap,
        "---\n# Source: a\n---\nkind: Service\n---\nkind: ConfigMap\nmetadata: {name: b}\ndata: {a: 1}\n---\n" +
            kConfigMap,
        R"({"kind": "List", "items": [{"kind": "ConfigMap", )" + item + "}]}",
        R"({"kind": "ConfigMapList", "items": [{)" + item + "}]}",
        kHead + "binaryData: {config.yaml: e25vZGVTZWxlY3RvcjogYSwgdGFpbnRzOiBifQ==}"}) {
    checkRan(validate(input), 0, "team/default is valid\nPassed: 1 valid policy");
  }
}

TEST_CASE("a finding shows its place in the user's file, the line and a fix") {
  CHECK(validate(kConfigMap + "    drainBufer: 5m\n").out ==
        "<stdin>:8:5: error: unknown key \"drainBufer\"\n"
        "    8 |     drainBufer: 5m\n"
        "      |     ^\n"
        "  fix: did you mean \"drainBuffer\"?\n"
        "Failed: 0 valid policies, 1 error, 0 warnings\n");
  checkRan(validate(kBarePolicy + "drainBuffer: 5\r\n"), 1, ":3:14: error: drainBuffer");
  checkRan(validate(kHead + R"(data: {config.yaml: "nodeSelector: \"a\"\r\nconditions: Ready\n"})"), 1,
           ":4:57: error: conditions");
  checkRan(validate(kHead + "data:\n  nodeSelector: a\n  conditions: A=Maybe\n"), 1, ":6:17: error: conditions");
  checkRan(validate(kHead + "data:\n  nodeSelector: a\n"), 1, ":4:1: error: the policy has no trigger");
}

TEST_CASE("a manifest that Kubernetes would refuse or misread is an error") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {kHead + "data:\n  config.yaml:\n    nodeSelector: a\n", "write \"|\" after the colon"},
      {kHead + "data: {nodeSelector: a, conditions: A, dryRun: true}", "put it in quotes"},
      {kConfigMap + "  dryRun: 'true'\n", "stands beside"},
      {kConfigMap + kConfigMap, "\"---\" separates two objects"},
      {kHead, "the ConfigMap is empty"},
      {kHead + "data:\n\tconfig.yaml: x\n", ":5:1: error: a tab"},
      {kHead + "data:\n  config.yaml: |\n\tnodeSelector: a\n", "a tab"},
      {"kind: ConfigMap\nmetadata:\n  name: \u201cdraino-config\u201d\n", ":3:9: error: found a typographic quote"},
      {"kind: ConfigMap\n", "no metadata.name"},
      {"kind: Configmap\nmetadata: {name: draino-config}", "write ConfigMap"},
      {"```yaml\n" + kConfigMap + "```\n", "Markdown code fence"},
      {"Kind: ConfigMap\ndata: {}\n", "has no \"kind\""},
      {kConfigMap + "---\n" + kBarePolicy, "a bare policy stands among"},
      {kHead + "binaryData: {config.yaml: '?'}", "base64"}};
  for (const auto& [input, expected] : cases) checkRan(validate(input), 1, expected);
}

TEST_CASE("in a directory, files that are not policies are passed over") {
  const Ran ran = drainoctl({"validate", DRAINO_SOURCE_DIR "/tests/unit/cli/tree"});
  checkRan(ran, 0, "nested/policy.yml: default/default is valid\nPassed: 1 valid policy");
}

TEST_CASE("finding no policy is an error") {
  checkRan(validate(""), 1, "the policy is empty");
  checkRan(validate("kind: Service"), 1, "no policy found");
  checkRan(drainoctl({"validate", "--config-name=other", "-"}, kConfigMap), 1, R"(named "other", not "draino-config")");
}

TEST_CASE("--strict fails on warnings, which depend on the service's flags") {
  const std::string policy = kBarePolicy + "maxGracePeriod: 3h";
  checkRan(validate(policy), 0, ":3:17: warning: ");
  checkRan(drainoctl({"validate", "--strict", "-"}, policy), 1, "Failed");
  checkRan(drainoctl({"validate", "--strict", "--grace-period-limit", "3h", "-"}, policy), 0, "Passed");
  checkRan(drainoctl({"validate", "--strict", "-", "--", "--grace-period-limit=3h", "--namespace=x", "A"}, policy), 0,
           "Passed");
}

TEST_CASE("-o json prints the findings, and the policies in normal form") {
  const auto report = [](const std::string& input) {
    return yaml::load(drainoctl({"validate", "-ojson", "--dry-run", "-"}, input).out).documents.at(0);
  };
  const yaml::Node good = report(kConfigMap);
  CHECK(good["valid"].text == "true");
  CHECK(good["configs"].children.at(0)["namespace"].text == "team");
  CHECK(good["configs"].children.at(0)["dryRun"].text == "true");
  const yaml::Node bad = report(kBarePolicy + "'a\"\\b': 1");
  CHECK(bad["valid"].text == "false");
  CHECK(bad["errors"].children.at(0)["line"].text == "3");
  CHECK(bad["errors"].children.at(0)["message"].text == "unknown key \"a\"\\b\"");
}

TEST_CASE("escape codes reach only a terminal, and never from the input") {
  CHECK(validate("a: \x1b[2J").out.find('\x1b') == std::string::npos);
  checkRan(drainoctl({"validate", "-"}, "a: b", true), 1, "\x1b[1;31merror:");
}

TEST_CASE("the mark under an error counts the columns that wide and combining characters take") {
  checkRan(validate("{name: 世界e\u0301, nope: 1}"), 1, "\n      | " + std::string(14, ' ') + "^\n");
}

TEST_CASE("UTF-16 that is damaged or lacks its mark is refused by its cause, as a policy, a snapshot or flags") {
  using namespace std::string_literals;
  const auto path = std::filesystem::temp_directory_path() / ("draino-flags-" + std::to_string(getpid()));
  for (const auto& [bytes, cause] : {std::pair("#\0\n\0"s, "UTF-16 without a byte order mark"),
                                     std::pair("\xff\xfe#\0\x3d\xd8\n\0"s, "not valid UTF-8 or UTF-16")}) {
    checkRan(validate(bytes), 1, cause);
    checkRan(drainoctl({"plan", "--snapshot=-"}, bytes), 2, cause);
    std::ofstream(path) << bytes;
    checkRan(drainoctl({"validate", "-", "--", "@" + path.string()}, kBarePolicy), 2, cause);
  }
  std::filesystem::remove(path);
}

TEST_CASE("wrong usage exits with 2") {
  checkRan(drainoctl({}), 2, "Usage: drainoctl COMMAND");
  checkRan(drainoctl({"validat"}), 2, "did you mean validate?");
  checkRan(drainoctl({"validate"}), 2, "needs a file");
  checkRan(drainoctl({"validate", DRAINO_SOURCE_DIR "/absent"}), 2, "No such file");
  checkRan(drainoctl({"validate", "-o", "xml", "-"}), 2, "not text or json");
  checkRan(drainoctl({"validate", "--stric", "-"}), 2, "did you mean --strict?");
  checkRan(drainoctl({"validate", "--dry-run=false", "-"}), 2, "refused");
}

TEST_CASE("--help and --version succeed") {
  checkRan(drainoctl({"--help"}), 0, "validate");
  checkRan(drainoctl({"help", "validate"}), 0, "Examples:");
  checkRan(drainoctl({"--version"}), 0, "drainoctl ");
}

}  // namespace draino::cli::testing
