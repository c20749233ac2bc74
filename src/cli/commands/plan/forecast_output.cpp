#include "commands/plan/forecast_output.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <ostream>

#include "output/display.hpp"
#include "output/work_output.hpp"

namespace draino::cli {
namespace {

constexpr std::size_t kMostShownWaves = 20;
constexpr std::size_t kMostShownNodes = 10;
constexpr std::int64_t kTimeLineWidth = 32;

/// No finer than a forecast can be trusted.
std::string roughly(model::Duration time) {
  using namespace std::chrono;
  if (time >= days(2)) return model::formatDuration(round<hours>(time));
  return model::formatDuration(time >= hours(1) ? model::Duration(round<minutes>(time)) : round<seconds>(time));
}

std::string timeLineOf(const plan::WaveForecast& wave, model::Duration whole) {
  const auto column = [&](model::Duration time) {
    return std::clamp<std::int64_t>(time * kTimeLineWidth / std::max(whole, model::Duration(1)), 0, kTimeLineWidth);
  };
  const std::int64_t from = std::min(column(wave.from), kTimeLineWidth - 1);
  const std::int64_t until = std::max(column(wave.until), from + 1);
  return fmt::format("|{:.<{}}{:#<{}}{:.<{}}|", "", from, "", until - from, "", kTimeLineWidth - until);
}

void printWaves(const plan::RollForecast& roll, const Console& console) {
  if (roll.waves.empty()) return;
  Table table({"WAVE", "NODES", "FROM", "UNTIL", "TIME LINE"});
  for (const plan::WaveForecast& wave : plan::atMost(roll.waves, kMostShownWaves)) {
    const std::string name = wave.canary ? "canary" + (wave.name.empty() ? "" : " in " + wave.name) : wave.name;
    table.add(
        {name, std::to_string(wave.nodes), roughly(wave.from), roughly(wave.until), timeLineOf(wave, roll.takes)});
    table.paint(4, wave.canary ? style::kYellow : style::kGreen);
  }
  table.print(console, "  ");
}

std::string neverDrainedText(const std::vector<std::string>& nodes) {
  const std::size_t named = std::min(nodes.size(), kMostShownNodes);
  return fmt::format("Never drained: {}{}.", fmt::join(std::span(nodes).first(named), ", "),
                     nodes.size() > named ? fmt::format(" and {} more", nodes.size() - named) : "");
}

yaml::Node secondsOf(model::Duration time) {
  return yaml::Node::number(static_cast<std::size_t>(std::chrono::round<std::chrono::seconds>(time).count()));
}

}  // namespace

std::string paceText(const plan::RollForecast& roll) {
  const std::string limit =
      roll.limitedIn.empty() ? roll.limitedBy : fmt::format("the budget of {} in {}", roll.limitedBy, roll.limitedIn);
  if (!roll.finishesAt) return roll.limitedBy == "afterDrain" ? "" : fmt::format("It is held by: {}.", limit);
  std::string text = fmt::format("The pace is set by {}.", limit);
  if (roll.raisedTo.empty()) return text;
  if (roll.gain < std::chrono::seconds(1))
    return fmt::format("{} With {}, another limit would set the same pace.", text, roll.raisedTo);
  return fmt::format("{} With {}, it would take {} less.", text, roll.raisedTo, roughly(roll.gain));
}

void printForecasts(const std::vector<plan::RollForecast>& rolls, const Console& console) {
  for (const plan::RollForecast& roll : rolls) {
    const std::string outcome =
        roll.finishesAt
            ? fmt::format("{} in {}, until {}",
                          counted(roll.nodes - std::min(roll.nodes, roll.neverDrained.size()), "node", "nodes"),
                          roughly(roll.takes), model::formatTimestamp(*roll.finishesAt))
            : "no node would finish";
    console.out << '\n';
    printWrapped(console, "",
                 shown(fmt::format("{} for {}: {}", roll.estimated ? "Estimate" : "Forecast", roll.policy, outcome)),
                 style::kBold);
    printWaves(roll, console);
    if (const std::string pace = paceText(roll); !pace.empty()) printWrapped(console, "  ", shown(pace));
    if (!roll.neverDrained.empty())
      printWrapped(console, "  ", shown(neverDrainedText(roll.neverDrained)), style::kRed);
    if (roll.isLate()) {
      printWrapped(console, "  ",
                   "warning: it misses finishBy, which is " + model::formatTimestamp(roll.finishBy.value()),
                   style::kRed);
    }
    printWrapped(console, "  ", shown("Times: " + roll.times + ". --assume sets them."));
    printGangs("Its gangs, by the end:", roll.gangs, 0, console);
  }
}

yaml::Node forecastsAsJson(const std::vector<plan::RollForecast>& rolls) {
  using yaml::Node;
  Node list = Node::list();
  for (const plan::RollForecast& roll : rolls) {
    Node waves = Node::list();
    for (const plan::WaveForecast& wave : roll.waves) {
      Node& entry = waves.children.emplace_back(Node::map());
      entry.add("name", textOrNull(wave.name))
          .add("canary", Node::boolean(wave.canary))
          .add("nodes", Node::number(wave.nodes));
      entry.add("fromSeconds", secondsOf(wave.from)).add("untilSeconds", secondsOf(wave.until));
    }
    Node& json = list.children.emplace_back(Node::map());
    json.add("policy", Node::string(roll.policy)).add("seconds", secondsOf(roll.takes));
    json.add("finishesAt", textOrNull(roll.finishesAt ? model::formatTimestamp(*roll.finishesAt) : ""));
    json.add("limitedBy", Node::string(roll.limitedBy)).add("limitedIn", textOrNull(roll.limitedIn));
    json.add("raisedTo", textOrNull(roll.raisedTo)).add("gainSeconds", secondsOf(roll.gain));
    json.add("nodes", Node::number(roll.nodes)).add("neverDrained", textList(roll.neverDrained));
    json.add("gangs", gangsAsJson(roll.gangs));
    json.add("waves", std::move(waves))
        .add("late", Node::boolean(roll.isLate()))
        .add("estimated", Node::boolean(roll.estimated));
  }
  return list;
}

}  // namespace draino::cli
