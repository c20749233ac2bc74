#include "output/work_output.hpp"

#include <fmt/format.h>

#include <ostream>

#include "draino/status/problems.hpp"
#include "output/display.hpp"

namespace draino::cli {

std::string progressText(const drain::RollReport& work) {
  const auto share = [&](std::size_t count) {
    return work.total == 0 ? 1 : static_cast<double>(count) / static_cast<double>(work.total);
  };
  return fmt::format("{} {} of {}", bar(share(work.done), share(work.total - work.left())), work.done, work.total);
}

std::string workStateText(const drain::RollReport& work, std::string_view hold, bool awaitsRelease) {
  if (work.halted) return work.paused ? "halted, and paused" : "halted";
  if (work.paused) return "paused";
  if (awaitsRelease) return "waits for drainoctl release";
  if (work.left() > 0) return hold.empty() ? "under way" : fmt::format("held: {}", hold);
  if (work.skipped > 0) return "ended with skipped nodes";
  if (work.failed == 0) return "complete";
  return work.name.empty() ? "not halted" : "complete, with failed turns";
}

void printStop(const std::string& policy, const drain::RollReport& work, const Console& console) {
  if (!work.halted && !work.paused) return;
  const std::string cause = work.failures.empty() ? "" : " by " + status::failureText(work.failures.front());
  const std::string text = work.halted
                               ? fmt::format("{} is halted{}{}", policy, cause, work.paused ? "; it is paused too" : "")
                               : policy + " is paused";
  printWrapped(console, "", shown(text), work.halted ? style::kRed : style::kYellow);
  console.out << "  To go on: " << painted(console, style::kGreen, drain::resumeCommand(policy)) << '\n';
}

void printGangs(const std::string& heading, const std::vector<drain::GangReport>& gangs, std::size_t more,
                const Console& console) {
  constexpr std::size_t kMostShownGangs = 50;
  constexpr std::size_t kMostShownGangNodes = 4;
  if (gangs.empty()) return;
  Table table({"GANG", "NODES", "RESTARTS", "STATE", "REASON"});
  const auto listed = std::span(gangs).first(std::min(gangs.size(), kMostShownGangs));
  for (const drain::GangReport& gang : listed) {
    const auto named = std::span(gang.nodes).first(std::min(gang.nodes.size(), kMostShownGangNodes));
    const std::string rest =
        gang.nodeCount > named.size() ? fmt::format(" and {} more", gang.nodeCount - named.size()) : "";
    table.add({gang.name.empty() ? "another namespace's" : gang.ns + ' ' + gang.name,
               fmt::format("{}{}", fmt::join(named, ", "), rest), std::to_string(gang.restarts), gang.state,
               gang.reason});
    if (gang.state == drain::gang_states::kHeld || gang.state == drain::gang_states::kFailed)
      table.paint(3, style::kRed);
  }
  console.out << '\n' << painted(console, style::kBold, shown(heading)) << '\n';
  table.print(console, "  ");
  if (more += gangs.size() - listed.size(); more > 0) console.out << "  and " << more << " more\n";
}

yaml::Node gangsAsJson(const std::vector<drain::GangReport>& gangs) {
  using yaml::Node;
  Node list = Node::list();
  for (const drain::GangReport& gang : gangs) {
    Node& json = list.children.emplace_back(Node::map());
    json.add("namespace", textOrNull(gang.ns)).add("name", textOrNull(gang.name)).add("nodes", textList(gang.nodes));
    json.add("nodeCount", Node::number(gang.nodeCount)).add("restarts", Node::number(gang.restarts));
    json.add("state", Node::string(gang.state)).add("reason", textOrNull(gang.reason));
  }
  return list;
}

yaml::Node workAsJson(const std::string& policy, const drain::RollReport& work) {
  using yaml::Node;
  Node haltedBy;
  if (work.halted && !work.failures.empty()) {
    const drain::FailureReport& cause = work.failures.front();
    haltedBy = Node::map();
    haltedBy.add("node", textOrNull(cause.node)).add("cause", Node::string(cause.cause));
    haltedBy.add("reason", Node::string(cause.reason)).add("command", Node::string(drain::resumeCommand(policy)));
  }
  Node json = Node::map();
  json.add("name", textOrNull(work.name)).add("done", Node::number(work.done)).add("total", Node::number(work.total));
  json.add("failed", Node::number(work.failed)).add("skipped", Node::number(work.skipped));
  json.add("removed", Node::number(work.removed)).add("next", textList(work.next));
  json.add("wave", textOrNull(work.wave)).add("late", Node::boolean(work.late));
  json.add("finishesAt", textOrNull(work.finishesAt ? model::formatTimestamp(*work.finishesAt) : ""));
  json.add("paused", Node::boolean(work.paused)).add("halted", Node::boolean(work.halted));
  json.add("gangs", gangsAsJson(work.gangs)).add("moreGangs", Node::number(work.moreGangs));
  return json.add("haltedBy", std::move(haltedBy));
}

}  // namespace draino::cli
