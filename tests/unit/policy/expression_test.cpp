#include "helpers.hpp"

namespace draino::policy::testing {

TEST_CASE("expressions test a node's labels") {
  const model::Labels labels{{"a", "web-1"}, {"x.io/b", ""}, {"c", "web-1"}};
  for (const auto& [text, expected] :
       Cases{{"metadata.labels.a == 'web-1'", "yes"},
             {"metadata['labels'][\"a\"] != 'web-1'", "no"},
             {"metadata.labels.missing == ''", "yes"},
             {"'x.io/b' in metadata.labels", "yes"},
             {"'z' not in metadata['labels']", "yes"},
             {"metadata.labels['a'] in ['db', 'web-1']", "yes"},
             {"metadata.labels.a not in ['web-1',]", "no"},
             {"metadata.labels.a in []", "no"},
             {R"(metadata.labels.a matches '-\\d$')", "yes"},
             {"metadata.labels.a contains 'b-' and metadata.labels.a startsWith 'w' && metadata.labels.a endsWith '1'",
              "yes"},
             {"metadata.labels.a == metadata.labels.c", "yes"},
             {"'a' == 'a' || 'a' == 'b' && 'a' == 'b'", "yes"},
             {"('a' == 'a' or 'a' == 'b') and 'a' == 'b'", "no"},
             {"!('a' == 'b') && not ('a' == 'b')", "yes"}}) {
    PatternPool patterns;
    const auto expression = parseExpression(text, patterns);
    REQUIRE_MESSAGE(expression, text);
    CHECK_MESSAGE(expression->matches(labels) == (expected == "yes"), text);
  }
}

TEST_CASE("anything else in an expression is an error with its position") {
  for (const auto& [text, expected] : Cases{
           {"metadata.labels.node-role.kubernetes.io/worker == 'true'",
            "16: a key with '-', '.' or '/' needs the bracket form: metadata.labels['node-role.kubernetes.io/worker']"},
           {"metadata.name == 'a'", "8: only metadata.labels"},
           {"metadata.labels.a = 'b'", "18: expected =="},
           {"metadata.labels.a == true", "21: expected text in quotes"},
           {"metadata.labels.a", "17: expected =="},
           {"'a' == 'b", "7: this quote"},
           {"('a' == 'b'", "11: expected \")\""},
           {"'a' == 'b' order", "11: expected &&"},
           {"'a' matches '['", "12: invalid regular"},
           {repeated("(", 9999), "33: the expression is nested"}}) {
    PatternPool patterns;
    const model::Error error = parseExpression(text, patterns).error();
    checkContains(std::to_string(error.offset) + ": " + error.message, expected);
  }
}

TEST_CASE("the three selector keys are ANDed") {
  const Policy policy = accepted(kMinimal + "nodeLabels: b\nnodeLabelExpr: metadata.labels.c != 'x'");
  CHECK(policy.selects({{"pool", "a"}, {"b", "1"}}));
  CHECK_FALSE(policy.selects({{"pool", "a"}}));
  CHECK_FALSE(policy.selects({{"b", "1"}}));
  CHECK_FALSE(policy.selects({{"pool", "a"}, {"b", "1"}, {"c", "x"}}));
}

}  // namespace draino::policy::testing
