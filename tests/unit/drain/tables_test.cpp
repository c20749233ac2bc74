#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "draino/drain/obstacle.hpp"
#include "draino/drain/reason.hpp"
#include "draino/drain/state_machine.hpp"

namespace draino::drain {
namespace {

using enum model::NodeState;

constexpr std::array kStates{Cordoned, Draining, Blocked, Drained, Incomplete, Overridden};

void checkPageHas(const std::string& page, const std::string& text) {
  std::ostringstream content;
  content << std::ifstream(DRAINO_SOURCE_DIR "/docs/" + page).rdbuf();
  const std::string message = fmt::format("docs/{} should have:\n{}", page, text);
  CHECK_MESSAGE(content.str().find(text) != std::string::npos, message);
}

/// Arrows that leave every state of a cordoned node leave the box `taken`. Those that go nowhere are left out.
std::string drawTransitions() {
  const auto nameOf = [](std::optional<model::NodeState> state) { return state ? toString(*state) : "[*]"; };
  std::map<std::string, std::set<std::string_view>> labels;
  for (const Transition& row : kTransitions) {
    const auto draw = [&](std::string_view from) {
      if (from != nameOf(row.to)) labels[fmt::format("{} --> {}", from, nameOf(row.to))].insert(row.label);
    };
    const bool leavesAll =
        std::ranges::all_of(kStates, [&](auto state) { return state == Overridden || row.leaves(state); });
    if (row.from.empty() || leavesAll) draw(leavesAll ? "taken" : "[*]");
    for (const model::NodeState state : kStates) {
      if (row.leaves(state) && (!leavesAll || state == Overridden)) draw(toString(state));
    }
  }
  std::string text = "  }\n";
  for (const auto& [arrow, words] : labels) text += fmt::format("  {}: {}\n", arrow, fmt::join(words, ", "));
  return text + "```\n";
}

TEST_CASE("the architecture page draws the state machine") {
  checkPageHas("architecture.md", drawTransitions());
}

TEST_CASE("an event leads from a state to one other, and a change of state has one notice") {
  for (const Transition& a : kTransitions) {
    for (const Transition& b : kTransitions) {
      if (&a == &b || std::ranges::none_of(kStates, [&](auto state) { return a.leaves(state) && b.leaves(state); }))
        continue;
      CHECK(a.event != b.event);
      // The start of its action is announced for a dead node, whatever its state was.
      if (a.event == Event::RepairsDeadNode || b.event == Event::RepairsDeadNode) continue;
      if (a.to == b.to && a.step == b.step) CHECK(a.notice == b.notice);
    }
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
