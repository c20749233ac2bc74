#include "draino/drain/estimate.hpp"

#include <doctest/doctest.h>

#include "draino/policy/parse.hpp"

namespace draino::drain {
namespace {

TEST_CASE("a wave starts no sooner than its window opens") {
  const policy::Parsed parsed = policy::parseText(
      "{nodeSelector: '*', roll: r1, soak: 2h, windows: {days: Mon, start: '01:00', end: '02:00'}}", "team", {});
  // That is a Saturday.
  const WorkLeft work{.from = model::parseTimestamp("2025-01-11T12:00:00Z").value(),
                      .waves = {{"a", 1}, {"b", 1}},
                      .turn = std::chrono::minutes(5),
                      .selectedNodes = 2,
                      .clusterNodes = 2};
  const std::vector<WaveTimes> waves = timesOfWaves(parsed.policies.at(0), {}, work);
  CHECK(model::formatTimestamp(waves.at(0).from) == "2025-01-13T01:00:00Z");
  CHECK(model::formatTimestamp(waves.at(1).from) == "2025-01-20T01:00:00Z");
  CHECK(model::formatTimestamp(waves.at(1).until) == "2025-01-20T01:05:00Z");
}

}  // namespace
}  // namespace draino::drain
