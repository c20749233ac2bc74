#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>
#include <set>
#include <sstream>

#include "draino/drain/obstacle.hpp"
#include "draino/drain/reason.hpp"
#include "draino/drain/state_machine.hpp"

namespace draino::drain {
namespace {

void checkPageHas(const std::string& page, const std::string& text) {
  std::ostringstream content;
  content << std::ifstream(DRAINO_SOURCE_DIR "/docs/" + page).rdbuf();
  const std::string message = fmt::format("docs/{} should have:\n{}", page, text);
  CHECK_MESSAGE(content.str().find(text) != std::string::npos, message);
}

/// Arrows that leave every state of a cordoned node leave the box `taken`.
std::string drawTransitions() {
  constexpr std::size_t kTakenStates = 6;
  std::string text = "  }\n";
  for (const Transition& row : transitions()) {
    std::vector<std::string_view> from = row.from;
    if (from.size() >= kTakenStates) {
      from.erase(from.begin() + 1, from.begin() + kTakenStates);
      from.front() = "taken";
    }
    for (const std::string_view each : from) text += fmt::format("  {} --> {}: {}\n", each, row.to, row.label);
  }
  return text + "```\n";
}

TEST_CASE("the architecture page draws the state machine") {
  checkPageHas("architecture.md", drawTransitions());
}

TEST_CASE("each move has one row, and so one event") {
  std::set<std::pair<std::string_view, std::string_view>> moves;
  for (const Transition& row : transitions()) {
    for (const std::string_view from : row.from) CHECK(moves.emplace(from, row.to).second);
  }
}

TEST_CASE("the safety page explains every reason") {
  for (const ReasonInfo& reason : kReasons) {
    checkPageHas("safety.md", fmt::format("| `{}` | {} | {} |\n", reason.word, reason.meaning, reason.advice));
  }
}

TEST_CASE("the safety page explains every obstacle") {
  for (const ObstacleInfo& each : kObstacles) {
    checkPageHas("safety.md", fmt::format("| `{}` | {} | {} |\n", each.word, each.meaning, each.advice));
  }
}

TEST_CASE("the monitoring page names every event") {
  for (const NoticeInfo& notice : kNotices) checkPageHas("monitoring.md", fmt::format("`{}`", notice.reason));
}

}  // namespace
}  // namespace draino::drain
