#include <fmt/core.h>

#include "draino/yaml/load.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {

TEST_CASE("unset keys take their defaults") {
  // As released. Later keys may stand between these.
  const yaml::Loaded released = yaml::load(
      R"({"name": "default","nodeSelector": "pool=a","conditions": ["KernelDeadlock=True"],"taints": [],)"
      R"("heartbeatTimeout": "off","protectedPodAnnotations": [],"protectedPods": [],"maxGracePeriod": "8m",)"
      R"("evictDaemonSetPods": false,"evictStatefulSetPods": false,"evictEmptyDirPods": false,)"
      R"("evictUnreplicatedPods": false,"skipDrain": false,"dryRun": false,"drainBuffer": "10m",)"
      R"("maxConcurrentDrains": 1,"maxCordoned": "50%","windows": [],"forceDeleteAfter": "never",)"
      R"("capacityCheck": "prefer","recyclePods": []})");
  const yaml::Node normal = normalForm(accepted(kMinimal));
  for (const yaml::Node& entry : released.documents.at(0).children) {
    CHECK_MESSAGE(yaml::toJson(normal[entry.key]) == yaml::toJson(entry), entry.key);
  }
  for (const char* absent : {"nodeLabels", "nodeLabelExpr", "uncordonAfter"}) CHECK(normal[absent].isNull());
  CHECK(accepted(kMinimal).id() == "team/default");
}

TEST_CASE("each key's example is valid, changes the policy, and survives the normal form") {
  for (const Key& key : keys()) {
    // It needs a second policy, and has a test of its own.
    if (key.name == "after") continue;
    const std::string rest = (key.name == "nodeSelector" ? "" : kSelector) + (key.name == "conditions" ? "" : kTrigger);
    const std::string text = fmt::format("{}{}: {}", rest, key.name, key.example);
    const std::string normal = yaml::toJson(normalForm(accepted(text)));
    if (key.name != "drainBuffer") CHECK_MESSAGE(normal != outcome(parseText(kMinimal, "team", {})), text);
    CHECK(outcome(parseText(normal, "team", {})) == normal);
  }
}

TEST_CASE("an empty policy is refused") {
  checkRefused("", {{"", "1:1: the policy is empty"},
                    {"# nothing\n---\n", "empty"},
                    {"{}", "no node selector"},
                    {"{}", "no trigger"},
                    {"configs: []", "configs is empty"},
                    {"hello", "expected a policy"},
                    {kSelector + "conditions: []\nheartbeatTimeout: off", "no trigger"},
                    {kTrigger + "nodeLabels: []", "no node selector"}});
}

TEST_CASE("selectors come in every form, and label values stay as typed") {
  checkRead(kTrigger,
            {{"nodeSelector: '*'", R"("nodeSelector": "*")"},
             {"nodeSelector: {v: 1.10, t: true, o: 010}", "v=1.10,t=true,o=010"},
             {"nodeSelector: {match_labels: {a: b}, matchExpressions: [{key: c, operator: NotIn, values: [d, e]}]}",
              "a=b,c notin (d,e)"},
             {"nodeLabels: [a=b, c=, d]\nnodeSelector: '!e'", R"("!e,a=b,c,d")"},
             {"nodeLabels: {a: b}", R"("a=b")"}});
}

TEST_CASE("a selector that is empty, broken or about the service's own label is refused") {
  checkRefused(kTrigger, {{"nodeSelector:", "2:1: nodeSelector: the selector is empty"},
                          {"nodeSelector: ''", "empty"},
                          {"nodeSelector: {}", "empty"},
                          {"nodeSelector: {matchLabels: {}}", "empty"},
                          {"nodeLabelExpr: ' '", "empty"},
                          {"nodeSelector: {a: null}", "has no value"},
                          {"nodeSelector: {a: b, a: c}", "repeated"},
                          {"nodeSelector: 'a=b c'", "2:20: nodeSelector: expected a comma"},
                          {"nodeSelector: {matchExpressions: [{key: a, operator: In}]}", "at least one value"},
                          {"nodeSelector: {matchLabel: {a: b}}", "did you mean \"matchLabels\""},
                          {"nodeLabels: [k=a, k=b]", "k in (a,b)"},
                          {"nodeSelector: '!draino/state'", "service's own"},
                          {"nodeLabels: draino/state", "service's own"},
                          {"nodeLabelExpr: \"'draino/state' in metadata.labels\"", "service's own"}});
}

TEST_CASE("triggers come in every form") {
  checkRead(kSelector,
            {{"conditions: Ready=Unknown", R"(["Ready=Unknown"])"},
             {"conditions: [Ready=Unknown,10m, DiskPressure]", R"(["Ready=Unknown,10m","DiskPressure=True"])"},
             {"conditions: ' Ready = FALSE , 90s '", R"(["Ready=False,1m30s"])"},
             {"conditions: {type: Ready, status: False, for: 1h}", R"(["Ready=False,1h"])"},
             {"conditions: [ec2-host-retirement]", "ec2-host-retirement=True"},
             {"taints: [a, b=c, 'd:noexecute', 'e=f:NoSchedule']", R"(["a","b=c","d:NoExecute","e=f:NoSchedule"])"}});
  CHECK(accepted(kSelector + "conditions: Ready=Unknown").conditions[0].duration == model::Duration::zero());
  const TaintTrigger taint = accepted(kSelector + "taints: a=b:NoSchedule").taints[0];
  CHECK(taint.matches({"a", "b", "NoSchedule"}));
  CHECK_FALSE(taint.matches({"a", "c", "NoSchedule"}));
  CHECK_FALSE(taint.matches({"a", "b", "NoExecute"}));
}

TEST_CASE("a trigger that would drain healthy nodes or never clear is refused") {
  checkRefused(kSelector, {{"conditions: Ready", "write Ready=False"},
                           {"conditions: [Ready,5m]", "write Ready=False"},
                           {"conditions: {type: KernelReady}", "write KernelReady=False"},
                           {"conditions: DrainScheduled", "service's own"},
                           {"conditions: Drained=False", "service's own"},
                           {"taints: node.kubernetes.io/unschedulable", "never clear"},
                           {"heartbeatTimeout: 0", "every node"},
                           {"conditions: [10m]", "follows no condition"},
                           {"conditions: [A,1m,2m]", "follows no condition"},
                           {"conditions: A=Maybe", "2:15: conditions: the status"},
                           {"conditions: [A=True,-1m]", "negative"},
                           {"conditions: [A=True,10]", "2:21: conditions: the duration \"10\" needs a unit"},
                           {"taints: a:Never", "the effect"}});
}

TEST_CASE("doubtful values pass with a warning") {
  for (const auto& [text, expected] : Cases{{"conditions: Ready=True", "drains healthy nodes"},
                                            {"conditions: NotReady", "no kubelet"},
                                            {"conditions: kerneldeadlock", "did you mean \"KernelDeadlock\""},
                                            {"heartbeatTimeout: 5s", "every 10s"},
                                            {"recyclePods: {maxAge: 1d}\nskipDrain: true", "no effect under skipDrain"},
                                            {kTrigger + "maxGracePeriod: 3h", "limit of 2h"},
                                            {kTrigger + "forceDeleteAfter: 1m", "--allow-force-delete"}}) {
    const Parsed parsed = parseText(kSelector + text, "team", {});
    CHECK(parsed.errors.empty());
    checkContains(lines(parsed.warnings), expected);
  }
  CHECK(parseText(kSelector + "conditions: [ec2-host-retirement, Ready=False]", "team", {}).warnings.empty());
}

TEST_CASE("keys match regardless of case, - and _") {
  checkRead(kMinimal, {{"MAX_GRACE-period: 1m", R"("maxGracePeriod": "1m")"},
                       {"skip-drain: Yes", R"("skipDrain": true)"},
                       {"uncordonafter: Never", R"("uncordonAfter": "never")"}});
}

TEST_CASE("unknown, repeated and ill-typed keys are refused") {
  checkRefused(kMinimal,
               {{"maxGracePeriods: 1m", "3:1: unknown key \"maxGracePeriods\"; did you mean \"maxGracePeriod\"?"},
                {"node_selector: a", "3:1: the key \"nodeSelector\" is repeated"},
                {"capacityCheck: maybe", "not require, prefer or off"},
                {"recyclePods: [{selector: app=a}]", "no maxAge"},
                {"recyclePods: [{maxAge: 0}]", "every new pod"},
                {"dryRun: maybe", "not true or false"},
                {"drainBuffer:\nname: a", "3:1: drainBuffer: a value is missing"},
                {"drainBuffer: [1m]", "found a list"},
                {"maxConcurrentDrains: 0", "above 0"},
                {"maxCordoned: 150%", "more than 100%"},
                {"name: a/b", "not a name"},
                {"\"\\e[2J\": 1", "\"\\x1b[2J\""}});
}

TEST_CASE("all errors are reported, in the order of the text") {
  const Parsed parsed = parseText("drainBuffer: 5\nconditions: Ready\nnodeSelector: a b\nzzz: 1\n", "team", {});
  REQUIRE(parsed.errors.size() == 4);
  for (std::size_t i = 0; i < 4; ++i) CHECK(parsed.errors[i].line == i + 1);
}

TEST_CASE("several policies need names of their own") {
  const std::string first = "configs:\n- &a {name: a, nodeSelector: p=a, conditions: A, drain_buffer: 1m}\n";
  const Parsed parsed = parseText(first + "- {<<: *a, name: b, drainBuffer: 2m}", "team", {});
  REQUIRE(parsed.policies.size() == 2);
  CHECK(parsed.policies[1].id() == "team/b");
  CHECK(parsed.policies[1].drainBuffer == std::chrono::minutes(2));
  CHECK(parsed.policies[1].conditions.size() == 1);
  checkRefused(first, {{"- {<<: *a}", "3:3: two policies are named \"a\""},
                       {"- {nodeSelector: p, conditions: A}", "no name"},
                       {"dryRun: true", "beside"},
                       {repeated("- *a\n", 64), "more than 64 policies"}});
}

TEST_CASE("flags are defaults for tenants, and some bind them") {
  Settings settings;
  settings.defaults = parseFlags({{"dry-run", {"true"}},
                                  {"skip-drain", {"true"}},
                                  {"protected-pod-annotation", {"keep"}},
                                  {"drain-buffer", {"1m"}},
                                  {"max-grace-period", {"5h"}},
                                  {"evict-emptydir-pods", {"true"}},
                                  {"window", {"{days: Sat}"}},
                                  {"node-label", {"x=y"}},
                                  {"condition", {"A"}}})
                          .defaults;
  const Policy policy = accepted(
      kMinimal +
          "dryRun: false\nskipDrain: false\nprotectedPodAnnotations: mine\nevictEmptyDirPods: no\nwindows: always",
      settings);
  CHECK((policy.dryRun && policy.skipDrain && !policy.evict.emptyDir && policy.windows.empty()));
  CHECK(policy.protectedPodAnnotations.size() == 2);
  CHECK(policy.drainBuffer == std::chrono::minutes(1));
  CHECK(policy.maxGracePeriod == std::chrono::hours(2));
  CHECK(policy.conditions.size() == 1);
  CHECK(policy.selects({{"pool", "a"}}));
}

TEST_CASE("a pod is protected by an annotation, or by all the parts of a rule") {
  const Policy policy = accepted(kMinimal + R"(protectedPodAnnotations: [keep=true, pin]
protectedPods:
- {namespaces: {include: [a, b], exclude: b}, selector: app=db, nameRegex: '-0$'})");
  const auto protects = [&](const std::string& ns, const std::string& name, const model::Labels& both) {
    const auto labels = model::Shared(both);
    return policy
        .protects(
            {.name = name, .shape = model::Shared(model::PodShape{.ns = ns}), .labels = labels, .annotations = labels})
        .value_or("");
  };
  CHECK(protects("x", "p", {{"keep", "true"}}) == "annotation keep=true");
  CHECK(protects("x", "p", {{"pin", "no"}}) == "annotation pin");
  CHECK(protects("x", "p", {{"keep", "false"}}).empty());
  checkContains(protects("a", "db-0", {{"app", "db"}}), "selector app=db");
  CHECK(protects("a", "db-1", {{"app", "db"}}).empty());
  CHECK(protects("b", "db-0", {{"app", "db"}}).empty());
  CHECK(protects("c", "db-0", {{"app", "db"}}).empty());
  CHECK(protects("a", "db-0", {{"app", "web"}}).empty());
}

TEST_CASE("pod rules are checked and bounded") {
  std::string many;
  for (int i = 0; i < 65; ++i) many += fmt::format("{{nameRegex: a{}}},", i);
  checkRefused(kMinimal + "protectedPods: ", {{"{}", "the rule is empty"},
                                              {"{nameRegex: '('}", "invalid regular expression"},
                                              {"{nameRegex: '\\pL{1000}'}", "too large"},
                                              {"{namespaces: [Web]}", "not the name of a namespace"},
                                              {"[" + many + "]", "more than 64 different"}});
}

TEST_CASE("a recycle rule that leaves out the policy's own namespace gets a warning") {
  const auto warnings = [](const std::string& namespaces) {
    return lines(
        parseText(kSelector + "recyclePods: {maxAge: 1d, namespaces: " + namespaces + "}", "team", {}).warnings);
  };
  checkContains(warnings("[shop]"), "2:39: recyclePods: this rule leaves out the policy's own namespace");
  checkContains(warnings("{exclude: team}"), "recycles nothing");
  CHECK(warnings("[shop, team]").empty());
  CHECK(warnings("{exclude: shop}").empty());
}

TEST_CASE("a switch that has slipped into the list of conditions gets a warning") {
  checkContains(lines(parseText(kSelector + "conditions: [A, dry-run]", "team", {}).warnings),
                "write \"dryRun: true\"");
}

}  // namespace draino::policy::testing
