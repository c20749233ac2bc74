#include "output/work_output.hpp"

#include <fmt/format.h>

#include <ostream>

#include "output/display.hpp"

namespace draino::cli {

std::string progressText(const drain::RollReport& work) {
  const auto share = [&](std::size_t count) {
    return work.total == 0 ? 1 : static_cast<double>(count) / static_cast<double>(work.total);
  };
  return fmt::format("{} {} of {}", bar(share(work.done), share(work.total - work.left())), work.done, work.total);
}

std::string failureText(const drain::FailureReport& failure) {
  return fmt::format("{} ({}): {}", failure.node.empty() ? "a node outside the grant" : "node " + failure.node,
                     failure.cause, failure.reason);
}

void printStop(const std::string& policy, const drain::RollReport& work, const Console& console) {
  if (!work.halted && !work.paused) return;
  const std::string cause = work.failures.empty() ? "" : " by " + failureText(work.failures.front());
  const std::string text = work.halted ? fmt::format("{} is halted{}", policy, cause) : policy + " is paused";
  printWrapped(console, "", shown(text), work.halted ? style::kRed : style::kYellow);
  console.out << "  To go on: " << painted(console, style::kGreen, drain::resumeCommand(policy)) << '\n';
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
  return json.add("haltedBy", std::move(haltedBy));
}

}  // namespace draino::cli
