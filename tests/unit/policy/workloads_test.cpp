#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

Parsed withPodPatch(const std::string& text) {
  Settings settings;
  settings.allowPodPatch = true;
  return parseText(text, "team", settings);
}

TEST_CASE("workloads stand alone, beside one policy's keys, or beside configs") {
  const std::string entries = "workloads: [{selector: app=api, surge: true}]\n";
  const Cases cases{{"", "0"}, {kMinimal, "1"}, {"configs: [{name: a, nodeSelector: a=b, taints: [t]}]", "1"}};
  for (const auto& [rest, policies] : cases) {
    const Parsed parsed = withPodPatch(entries + rest);
    CHECK(lines(parsed.errors) + lines(parsed.warnings) == "");
    CHECK(std::to_string(parsed.policies.size()) == policies);
    CHECK(yaml::toJson(normalForm(parsed.workloads)) == R"([{"selector": "app=api","surge": true}])");
  }
}

TEST_CASE("the normal form of workloads reads back as itself") {
  const auto normal = [](const std::string& list) {
    return yaml::toJson(normalForm(withPodPatch("workloads: " + list).workloads));
  };
  const std::string once = normal(
      "[{nameRegex: ^db-, evict: yes, max-grace-period: 600s, handshake: 5m, surgeOnCordon: true, "
      "windows: [{days: [Sat]}]}, {handshake: off, surge: false}]");
  checkContains(once, R"("evict": true,"maxGracePeriod": "10m")");
  CHECK(normal(once) == once);
}

TEST_CASE("gang takes a label's key or false, and finish a duration") {
  const Parsed parsed = withPodPatch("workloads: [{selector: a=b, gang: example.com/job, finish: 90m}, {gang: no}]");
  CHECK(lines(parsed.errors) + lines(parsed.warnings) == "");
  CHECK(yaml::toJson(normalForm(parsed.workloads)) ==
        R"([{"selector": "a=b","gang": "example.com/job","finish": "1h30m"},{"selector": "*","gang": false}])");
  checkRefused("workloads:\n  - selector: app=api\n",
               {{"    gang: true", "3:11"}, {"    gang: a=b", "3:11"}, {"    finish: 5", "3:13"}});
}

TEST_CASE("a wrong entry of workloads is an error with its line") {
  checkRefused("workloads:\n  - selector: app=api\n", {{"    serge: true", "3:5"},
                                                       {"    surge: maybe", "3:12"},
                                                       {"    handshake: 5", "3:16"},
                                                       {"    nameRegex: (", "3:16"},
                                                       {"    namespaces: [other]", "3:5"},
                                                       {"  - just words", "3:5"}});
  checkRefused("workloads: ", {{"[" + repeated("{evict: true},", 257) + "]", "256"}});
}

TEST_CASE("an entry that cannot have its whole effect gets a warning") {
  const Cases cases{{"{handshake: 2h}", "cut to the cluster's limit of 1h"},
                    {"{maxGracePeriod: 3h}", "cut to the cluster's limit of 2h"},
                    {"{selector: a=b}", "sets nothing"},
                    {"{evict: true}, {selector: a=b, evict: false}", "evict has no effect, as an earlier entry"},
                    {"{selector: a=b, surge: true}, {selector: a=b, surge: false}", "surge has no effect"},
                    {"{evict: false, surge: true}", "the pods stay"}};
  for (const auto& [entry, warning] : cases)
    checkContains(lines(withPodPatch("workloads: [" + entry + "]").warnings), warning);
  checkContains(lines(parseText("workloads: [{surge: true}]", "team", {}).warnings), "--allow-pod-patch");
}

TEST_CASE("a narrow entry before a wide one, and other keys for the same pods, get no warning") {
  CHECK(withPodPatch("workloads: [{selector: a=b, evict: false}, {evict: true}, {surge: true}]").warnings.empty());
}

TEST_CASE("scratchVolumes beside workloads alone is told where it belongs") {
  checkContains(lines(withPodPatch("workloads: []\nscratchVolumes: [cache]").errors),
                "scratchVolumes is a key of a policy");
}

TEST_CASE("scratchVolumes match whole names, with * for any run of characters") {
  const Policy policy = accepted(kMinimal + "scratchVolumes: [cache, 'vault-*', 'a*b*c']");
  for (const char* name : {"cache", "vault-", "vault-secrets", "abc", "a-b-b-c"}) CHECK(policy.isScratch(name));
  for (const char* name : {"cache2", "my-cache", "vault", "abcd"}) CHECK_FALSE(policy.isScratch(name));
}

}  // namespace
}  // namespace draino::policy::testing
