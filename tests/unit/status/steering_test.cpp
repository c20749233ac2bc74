#include "draino/plan/steering.hpp"

#include <doctest/doctest.h>

namespace draino::plan {
namespace {

using model::RollControl;
using Names = std::set<std::string>;

Work workOf(const std::string& policy) {
  return {{}, policy, {{"team/a", "r1"}, {"team/b", "r1"}, {"team/c", ""}}};
}

TEST_CASE("a pause of one policy leaves another with the same roll alone") {
  const RollControl paused = steered({}, workOf("team/a"), {.paused = true});
  CHECK(paused.of("team/a", "r1")->paused);
  CHECK_FALSE(paused.of("team/b", "r1")->paused);
  CHECK(steered(paused, workOf("team/a"), {}) == RollControl());
}

TEST_CASE("steering drops what no longer matters, and keeps an excuse that is in use") {
  const RollControl old{{{"team/gone", "r0", true}, {"team/a", "r0", true, {"x"}}, {"other/a", "", true}},
                        {"spent", "in-use"}};
  Work work = workOf("team/c");
  work.excusesInUse = {"in-use"};
  const RollControl next = steered(old, work, {});
  CHECK(next.policies == std::vector<RollControl::OfPolicy>{{"team/a", "r1", true}, {"team/b", "r1", false}});
  CHECK(next.excused == Names{"in-use"});
}

TEST_CASE("ignored namespaces last for a roll, and for other work until the next resume") {
  const RollControl old{{{"team/a", "r1", false, {"x", "no name"}}, {"team/c", "", false, {"x"}}}};
  const Steering more{.ignoredNamespaces = {"y"}};
  CHECK(steered(old, workOf("team/a"), more).of("team/a", "")->ignoredNamespaces == Names{"x", "y"});
  CHECK(steered(old, workOf("team/c"), more).of("team/c", "")->ignoredNamespaces == Names{"y"});
}

TEST_CASE("mending a control that cannot be read resumes only the policy that is named") {
  const RollControl next = steered({.error = "damaged"}, workOf("team/a"), {});
  CHECK(next.error.empty());
  CHECK_FALSE(next.of("team/a", "r1")->paused);
  CHECK(next.of("team/b", "r1")->paused);
  CHECK(next.of("team/@request", "") == nullptr);
}

}  // namespace
}  // namespace draino::plan
