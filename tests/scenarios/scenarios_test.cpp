#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "commands.hpp"
#include "look_ahead.hpp"

namespace draino::scenarios {
namespace {

struct Command {
  int line = 0;
  std::string text;
  std::vector<std::string> expected;
};

struct Scenario {
  std::string name;
  std::vector<Command> commands;
};

std::vector<Scenario> readScenarios(const std::filesystem::path& path) {
  std::vector<Scenario> scenarios;
  std::vector<Command> preamble;
  std::ifstream file(path);
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    std::vector<Command>& commands = scenarios.empty() ? preamble : scenarios.back().commands;
    if (line.starts_with("scenario ")) {
      scenarios.push_back({line, preamble});
    } else if (line.starts_with("=> ")) {
      commands.back().expected.push_back(line.substr(3));
    } else if (line.starts_with("   ")) {
      commands.back().expected.back() += line.substr(2);
    } else if (!line.empty() && !line.starts_with('#')) {
      commands.push_back({number, line});
    }
  }
  return scenarios;
}

/// The first way in which the engine departs from the scenario; empty if there is none.
std::string play(const Scenario& scenario, int& previews) {
  Stage stage;
  for (const Command& command : scenario.commands) {
    try {
      runCommand(stage, command.text);
    } catch (const std::exception& error) {
      return fmt::format("line {}: {}\n{}", command.line, command.text, error.what());
    }
    const std::vector<std::string> actual = stage.takeTranscript();
    if (actual == command.expected) continue;
    return fmt::format("line {}: {}\nexpected: {}\nactual:   {}", command.line, command.text,
                       fmt::join(command.expected, " | "), fmt::join(actual, " | "));
  }
  const std::string missed = stage.missedWakeups();
  return missed.empty() ? differenceInLookingAhead(stage, previews) : missed;
}

TEST_CASE("the core does what each scenario says") {
  const char* only = std::getenv("DRAINO_SCENARIO");
  int played = 0;
  int previews = 0;
  for (const auto& entry : std::filesystem::directory_iterator(DRAINO_SOURCE_DIR "/tests/scenarios")) {
    const std::string file = entry.path().filename();
    if (entry.path().extension() != ".txt" || file == "CMakeLists.txt") continue;
    for (const Scenario& scenario : readScenarios(entry.path())) {
      if (only != nullptr && scenario.name.find(only) == std::string::npos) continue;
      const std::string departure = play(scenario, previews);
      const std::string message = fmt::format("{}: {}\n{}", file, scenario.name, departure);
      CHECK_MESSAGE(departure.empty(), message);
      ++played;
    }
  }
  CHECK(played > 0);
  if (only == nullptr) CHECK(previews > played);
}

}  // namespace
}  // namespace draino::scenarios
