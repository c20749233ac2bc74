#include <fmt/core.h>

#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

std::string asUtf16(std::u16string_view text, bool bigEndian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(bigEndian ? unit >> 8U : unit);
    bytes += static_cast<char>(bigEndian ? unit : unit >> 8U);
  }
  return bytes;
}

}  // namespace

TEST_CASE("text as people save it gives the clean text's policy") {
  const std::u16string wide = u"nodeSelector: pool=a # \U0001F600\r\nconditions: [KernelDeadlock]\r\n";
  for (const std::string& text : std::initializer_list<std::string>{
           "\xef\xbb\xbfnodeSelector: pool=a\r\nconditions:\r\n- KernelDeadlock\r\n",
           "nodeSelector: pool=a\rconditions: KernelDeadlock", "%YAML 1.2\n---\n" + kMinimal + "...\n",
           "---\n---\n" + kMinimal + "---\n# end\n",
           "{\n\t\"nodeSelector\": \"pool=a\",\n\t\"conditions\": [\"KernelDeadlock\"]\n}",
           "nodeSelector: !!str pool=a   \n" + kTrigger, asUtf16(u"\ufeff" + wide, true),
           asUtf16(u"\ufeff" + wide, false)}) {
    const Parsed parsed = parseText(text, "team", {});
    CHECK(outcome(parsed) == outcome(parseText(kMinimal, "team", {})));
    CHECK(outcome(parseText(parsed.acceptedText, "team", {})) == outcome(parsed));
  }
}

TEST_CASE("what yaml-cpp would loop on, crash on or pass over is refused") {
  std::string bomb = "a0: &a0 [x,x,x,x,x,x,x,x,x]\n";
  std::string ladder = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) {
    bomb += fmt::format("a{0}: &a{0} [{1}]\n", i, repeated(fmt::format("*a{},", i - 1), 9));
    ladder += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  checkRefused("", {{",", "unexpected text"},
                    {"---\n,", "unexpected text"},
                    {"&x [*x]", "inside the value"},
                    {bomb, "aliases expand"},
                    {ladder, "more than 32 deep"},
                    {repeated("[", 1 << 20), "larger than 64 KiB"},
                    {repeated("[", 60000), "more than 32 deep"},
                    {repeated("- ", 33), "more than 32 deep"},
                    {"{nodeSelector: a, conditions: A} junk", "1:34: unexpected text"},
                    {kMinimal + "name: \"abc\n", "3:7: this quote is never closed"},
                    {kMinimal + "name: 'it''s", "3:7: this quote"},
                    {kMinimal + "---\n" + kMinimal, "4:1: a second YAML document"},
                    {kMinimal + "<<: 3", "only maps"},
                    {kMinimal + "name: {{ .Values.name }}", "render it first"},
                    {kMinimal + "name: a\x04", "control character"},
                    {kMinimal + "# caf\xe9\n", "3:6: the text is not valid UTF-8"},
                    {"# \xc0\xaf", "1:3: the text is not valid UTF-8"},
                    {"# \xf4\x90\x80\x80", "1:3: the text is not valid UTF-8"},
                    {"# \xe4\xb8", "1:3: the text is not valid UTF-8"},
                    {asUtf16(u"\ufeff# \U0001f600\xd83d a", true), "1:4: the text is not valid UTF-8"},
                    {asUtf16(u"\ufeff# \xd83d", false), "1:3: the text is not valid UTF-8"},
                    {asUtf16(u"name: a", true), "1:1: the text seems to be UTF-16 without a byte order mark"},
                    {asUtf16(u"name: a", false), "1:1: the text seems to be UTF-16 without a byte order mark"}});
}

TEST_CASE("a negation is never lost as a YAML tag") {
  checkRefused(kTrigger, {{"nodeSelector: !spot", "in quotes"},
                          {"nodeSelector: !spot pool=a", "in quotes"},
                          {"nodeLabelExpr: ! metadata.labels.a == 'b'", "in quotes"},
                          {"nodeSelector: *", "in quotes"}});
}

TEST_CASE("tabs and typographic characters are named") {
  checkRefused(kSelector, {{"conditions:\n\t- A\n", "3:1: a tab"},
                           {"conditions: [\u201cA\u201d]", "2:14: conditions: found a typographic quote"},
                           {kTrigger + "protectedPods: {nameRegex: \u2018^db\u2019}", "typographic quote"},
                           {"\u201cconditions\u201d: A", "typographic quote"},
                           {"conditions:\n  \u2013 A", "typographic dash"},
                           {"conditions:\u00a0A\nname: a", "no-break space"}});
}

TEST_CASE("columns count characters, through quoting and folding") {
  checkRefused(kTrigger, {{"protectedPodAnnotations: ['a=\u00e9\u00e9', '?']", "2:36:"},
                          {"nodeLabelExpr: >\n  metadata.labels.a == 'b' &&\n    oops\n", "4:5:"},
                          {"nodeLabelExpr: 'metadata.labels.a == ''b'' oops'", "2:44:"},
                          {R"(nodeLabelExpr: "metadata.labels.a == \"b\"\n oops")", "2:46:"}});
}

TEST_CASE("the text is found under config.yaml, the only file, or the ConfigMap's own keys") {
  for (const model::Labels& data :
       std::initializer_list<model::Labels>{{{"config.yaml", kMinimal}, {"other.yaml", "junk"}},
                                            {{"draino.yml", kMinimal}, {"README", "junk"}},
                                            {{"node-selector", "pool=a\n"}, {"conditions", "KernelDeadlock"}},
                                            {{"NODE_SELECTOR", "pool: a"}, {"conditions", "# all\n- KernelDeadlock\n"}},
                                            {{"configs", "- nodeSelector: pool=a\n  conditions: KernelDeadlock"}}}) {
    const Parsed parsed = parseConfigMap(data, "team", {});
    CHECK(outcome(parsed) == outcome(parseText(kMinimal, "team", {})));
    CHECK(outcome(parseText(parsed.acceptedText, "team", {})) == outcome(parsed));
  }
  const auto read = [](const model::Labels& data) { return outcome(parseConfigMap(data, "team", {})); };
  checkContains(read({{"nodeSelector", "*"}, {"conditions", "A\nReady=False,1m\n"}}),
                R"("*","conditions": ["A=True","Ready=False,1m"])");
  checkContains(read({}), "the ConfigMap is empty");
  checkContains(read({{"a.yaml", kMinimal}, {"b.json", kMinimal}}), "both");
  checkContains(read({{"config.yaml", kMinimal}, {"dry-run", "true"}}), R"("dry-run" stands beside "config.yaml")");
  checkContains(read({{"a.yml", kMinimal}, {"protectedPodAnnotations", "keep"}}), "stands beside");
  CHECK(read({{"config.yaml", kMinimal}, {"name", "x"}, {"notes", "y"}}) == read({{"config.yaml", kMinimal}}));
  checkContains(read({{"config", kMinimal}}), "goes under config.yaml");
  checkContains(read({{"dry-run", "true"}, {"dryRun", "false"}}), "repeated");
  checkContains(read({{"conditions", "A\nReady"}}), "conditions:2:1: conditions: Ready alone");
}

TEST_CASE("the accepted text always fits an annotation") {
  const std::string full = kMinimal + "#" + std::string(kMaxTextBytes - kMinimal.size() - 1, 'x');
  CHECK(parseText(full, "team", {}).acceptedText.size() == kMaxTextBytes);
  checkRefused("", {{full + "x", "larger than 64 KiB"},
                    {asUtf16(u"\ufeff#" + std::u16string(30000, u'\u4e16'), false), "larger than 64 KiB"}});
  const std::string aliases = "[&a k=" + std::string(2000, 'v') + repeated(",*a", 50) + "]";
  const model::Labels data{{"nodeSelector", "a"}, {"conditions", "A"}, {"protectedPodAnnotations", aliases}};
  checkContains(lines(parseConfigMap(data, "team", {}).errors), "larger than 64 KiB");
}

TEST_CASE("aliases cannot multiply a long value") {
  std::string text = "configs:\n- &a {name: a, conditions: A, nodeSelector: 'a" + repeated(",a", 20000) + "'}\n";
  for (int i = 0; i < 30; ++i) text += fmt::format("- {{<<: *a, name: p{}}}\n", i);
  checkRefused("", {{text, "aliases expand the values to more than 128 KiB"}});
  CHECK(parseText(text, "team", {}).errors.size() == 1);
}

TEST_CASE("a flood of errors is cut short") {
  const Parsed parsed = parseText(kMinimal + repeated("x: 1\n", 5000), "team", {});
  CHECK(parsed.errors.size() == 101);
  CHECK(parsed.errors.back().message == "there are 4900 more errors");
}

}  // namespace draino::policy::testing
