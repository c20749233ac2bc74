#include <fmt/core.h>

#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

/// `make` of 0, 1 and so on, one after another.
template <class Make>
std::string numbered(int count, Make make) {
  std::string all;
  for (int i = 0; i < count; ++i) all += make(i);
  return all;
}

std::string policiesWith(int count, const std::string& keys) {
  return "configs:\n- &a {name: first, conditions: A, " + keys + "}\n" +
         numbered(count - 1, [](int i) { return fmt::format("- {{<<: *a, name: p{}}}\n", i); });
}

std::string hostnameTests(std::size_t count, const std::string& pattern) {
  return "nodeLabelExpr: \"" + repeated("metadata.labels.host matches '" + pattern + "' || ", count) + "'' == 'x'\"";
}

}  // namespace

TEST_CASE("patterns that run on every node or pod of a grant are bounded together, at each use") {
  checkRefused("",
               {{policiesWith(10, hostnameTests(40, "(.?){500}[A-Z]")), "too large"},
                {policiesWith(1, hostnameTests(1, "(.?){500}[A-Z]")), "too large"},
                {policiesWith(10, hostnameTests(40, "a.{9}")), "counted at each use"},
                {policiesWith(20, "nodeSelector: a, recyclePods: {nameRegex: 'a.{99}', maxAge: 1d}"), "at each use"},
                {kTrigger + "nodeLabelExpr: \"'" + repeated("a", 4000) + "' matches 'a.{99}'\"", "at each use"}});
}

TEST_CASE("the different patterns of a ConfigMap are bounded together") {
  const auto rules = [](const std::string& tail) {
    return "[" + numbered(64, [&](int i) { return fmt::format("{{nameRegex: 't1x{}{}'}},", i, tail); }) + "]";
  };
  checkRefused(kMinimal + "protectedPods: ", {{rules(".{800}"), "together they may take 4096 steps"},
                                              {rules(repeated("\\pL", 9)), "together they may take 4096 steps"}});
  CHECK(accepted(kMinimal + "protectedPods: " + rules("-[a-z0-9]{8,10}-[a-z0-9]{5}$")).protectedPods.size() == 64);
}

TEST_CASE("the most policies, each with everyday patterns and rules, are within the bounds") {
  const std::string keys = hostnameTests(1, "^gpu-[a-z]+-[0-9]+$") +
                           ", nodeSelector: 'pool in (a,b,c),!spot', taints: [a, b, c], protectedPodAnnotations: [a, b]"
                           ", protectedPods: [{nameRegex: '^.{1,253}-primary$'}, {nameRegex: '^db-[a-z0-9-]{1,63}$'}]";
  CHECK(parseText(policiesWith(64, keys), "team", {}).policies.size() == 64);
}

TEST_CASE("a pattern gives the same answer however it is anchored, and when it is asked again") {
  const std::string name = repeated("ab", 120) + "-7";
  PatternPool pool;
  for (const auto& [text, found] : std::initializer_list<std::pair<const char*, bool>>{{"^ab", true},
                                                                                       {"b-\\d$", true},
                                                                                       {"a-\\d$", false},
                                                                                       {"^.{242}$", true},
                                                                                       {"^.{243}$", false},
                                                                                       {"(?i)BA(B|é)", true},
                                                                                       {"^é?\\pL+-", true},
                                                                                       {"\\x{100}", false},
                                                                                       {"a[ab]{200}-7$", false},
                                                                                       {"b[ab]{200}-7$", true}}) {
    const Pattern pattern = *pool.get(text, 0);
    INFO(std::string(text));
    CHECK(pattern.foundIn(name) == found);
    CHECK(pattern.foundInName(name) == found);
    CHECK_FALSE(pattern.foundInName(repeated("x", 250)));
    CHECK(pattern.foundInName(name) == found);
  }
}

TEST_CASE("a short text cannot stand for more tests and values than can be tried quickly") {
  const std::string tests = "more than 1024 label tests";
  const std::string values = "more than 2048 values";
  checkRefused("", {{kTrigger + "nodeSelector: a" + repeated(",a", 30000), tests},
                    {kTrigger + "nodeLabelExpr: \"" + repeated("!!!!''=='' && ", 500) + "''==''\"", tests},
                    {policiesWith(64, "nodeSelector: a, taints: [" + repeated("t,", 40) + "]"), tests},
                    {kMinimal + "protectedPods: {selector: 'a" + repeated(",a", 3000) + "'}", tests},
                    {kTrigger + "nodeSelector: a in (a" + repeated(",a", 5000) + ")", values},
                    {kTrigger + "nodeLabelExpr: \"'' in [" + repeated("'',", 5000) + "]\"", values},
                    {kTrigger + "nodeLabelExpr: \"'" + repeated("a", 5000) + "' contains 'b'\"", values}});
  accepted(kTrigger + "nodeSelector: host in (a" + repeated(",node-1234", 2000) + ")");
}

TEST_CASE("the flags' windows do not count against a tenant") {
  Settings settings;
  settings.defaults.windows.resize(20);
  CHECK(parseText(policiesWith(64, "nodeSelector: a"), "team", settings).policies.size() == 64);
}

TEST_CASE("of a large ConfigMap, only the policy's text is kept") {
  const std::string mebibyte(std::size_t{1} << 20U, 'x');
  CHECK(findConfigText({{"config.yaml", kMinimal}, {"notes", mebibyte}}).data ==
        model::Labels{{"config.yaml", kMinimal}});
  for (const char* key : {"config.yaml", "configs", "nodeSelector"}) {
    const ConfigText text = findConfigText({{key, mebibyte}});
    CHECK(text.data.empty());
    checkContains(text.refusal.value().text(), "larger than 64 KiB");
  }
}

}  // namespace draino::policy::testing
