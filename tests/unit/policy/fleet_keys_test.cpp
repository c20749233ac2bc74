#include <fmt/format.h>

#include "draino/policy/times.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

const std::string kRoll = kSelector + "roll: r1\n";

TEST_CASE("a time is taken as people write it") {
  const Cases cases{{"2027-01-15", "2027-01-15T00:00:00Z"},
                    {"2027/1/5", "2027-01-05T00:00:00Z"},
                    {"2027-01-15 18:00", "2027-01-15T18:00:00Z"},
                    {"2027-01-15t18:00:30.25z", "2027-01-15T18:00:30Z"},
                    {"2027-01-15T18:00:00+01:00", "2027-01-15T17:00:00Z"},
                    {"2027-01-15 18:00 -0530", "2027-01-15T23:30:00Z"},
                    {"' 2027-01-15 9:00 UTC '", "2027-01-15T09:00:00Z"}};
  for (const auto& [text, time] : cases)
    CHECK(accepted(fmt::format("{}finishBy: {}", kRoll, text)).finishBy == model::parseTimestamp(time));
}

TEST_CASE("a time that cannot be read is refused with its cause") {
  checkRefused(kRoll + "finishBy: ", {{"15/01/2027", "is not a time"},
                                      {"next Friday", "is not a time"},
                                      {"2027-01-15 18:00 CET", "is not a time"},
                                      {"2027-02-30", "does not exist"},
                                      {"2027-01-15 25:00", "does not exist"}});
}

TEST_CASE("a provider's time may have more text after it") {
  CHECK(parseHttpDate(" Wed, 26 Feb 2025 10:13:13 GMT. For more") == model::parseTimestamp("2025-02-26T10:13:13Z"));
  CHECK_FALSE(parseHttpDate("soon"));
}

TEST_CASE("a share of the nodes is rounded up") {
  const Policy policy = accepted(kRoll + "maxConcurrentDrains: 10%");
  CHECK(policy.mostDrains(1) == 1);
  CHECK(policy.mostDrains(10) == 1);
  CHECK(policy.mostDrains(11) == 2);
}

TEST_CASE("a canary and one zone at a time are the default") {
  const model::Labels labels{{"topology.kubernetes.io/zone", "a"}, {"rack", "r7"}};
  CHECK(accepted(kRoll).canary == 1);
  CHECK(accepted(kRoll).waveOf(labels) == "a");
  CHECK(accepted(kRoll + "waveLabel: rack").waveOf(labels) == "r7");
  CHECK(accepted(kRoll + "waveLabel: off").waveOf(labels).empty());
  checkRefused(kRoll, {{"canary: 101", "canary"}, {"soak: 31d", "soak"}, {"waveLabel: a b", "waveLabel"}});
}

TEST_CASE("after names policies of the same ConfigMap, in no cycle") {
  const auto config = [](const char* name, const char* after) {
    return fmt::format("- {{name: {}, nodeSelector: pool={}, roll: r1, after: [{}]}}\n", name, name, after);
  };
  CHECK(accepted("configs:\n" + config("a", "b") + config("b", "")).after == std::vector<std::string>{"b"});
  const std::string ahead = "- {name: a, nodeSelector: pool=a, roll: r2, after: b}\n";
  checkContains(lines(parseText("configs:\n" + ahead + config("b", ""), "team", {}).warnings), "has another roll");
  checkRefused("configs:\n", {{config("a", "c") + config("b", ""), "no policy named \"c\""},
                              {config("a", "a"), "a after a"},
                              {config("a", "b") + config("b", "c") + config("c", "a"), "a after b after c after a"}});
}

TEST_CASE("finishBy with no planned work gets a warning") {
  const auto warnings = [](const std::string& keys) {
    return lines(parseText(kMinimal + keys + "finishBy: 2030-01-01\n", "team", {}).warnings);
  };
  checkContains(warnings(""), "finishBy: has no effect");
  CHECK(warnings("roll: r1\n").find("finishBy") == std::string::npos);
}

}  // namespace
}  // namespace draino::policy::testing
