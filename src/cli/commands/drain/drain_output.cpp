#include "commands/drain/drain_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "output/display.hpp"

namespace draino::cli {
namespace {

// The table must fit the screen, to be drawn again.
constexpr std::size_t kMostDrawnNodes = 12;

std::string podsBar(const FollowedNode& node) {
  const bool done = node.outcome == FollowedNode::Outcome::Done;
  const double share =
      node.mostPods == 0 ? (done ? 1 : 0) : 1 - static_cast<double>(node.podsLeft) / static_cast<double>(node.mostPods);
  return fmt::format("{} {} of {}", bar(share, share), node.mostPods - node.podsLeft, node.mostPods);
}

std::vector<std::string> namesWith(const std::vector<FollowedNode>& nodes, bool done) {
  std::vector<std::string> names;
  for (const FollowedNode& node : nodes) {
    if ((node.outcome == FollowedNode::Outcome::Done) == done) names.push_back(node.name);
  }
  return names;
}

yaml::Node followedNodeAsJson(const FollowedNode& node) {
  using yaml::Node;
  constexpr auto kOutcomes = std::to_array<std::string_view>({"pending", "done", "failed"});
  Node json = Node::map();
  json.add("name", Node::string(node.name)).add("state", Node::string(node.state));
  json.add("outcome", Node::string(kOutcomes.at(static_cast<std::size_t>(node.outcome))));
  return json.add("reason", Node::string(node.reason));
}

}  // namespace

void DrainDisplay::show(const std::vector<FollowedNode>& nodes, const std::string& fault) {
  if (console_.terminal) return redraw(nodes, fault);
  const auto print = [&](const std::string& key, const std::string& line) {
    if (std::exchange(lastLines_[key], line) != line && !line.empty())
      console_.out << shown(line) << '\n' << std::flush;
  };
  print("", fault.empty() ? "" : "this may be out of date: " + fault);
  for (const FollowedNode& node : nodes) {
    print(node.name, fmt::format("{}  {}  {}{}{}", node.name, podsBar(node), node.state,
                                 node.reason.empty() ? "" : ": ", node.reason));
  }
}

void DrainDisplay::redraw(const std::vector<FollowedNode>& nodes, const std::string& fault) {
  std::vector<const FollowedNode*> drawn;
  drawn.reserve(nodes.size());
  for (const FollowedNode& node : nodes) drawn.push_back(&node);
  if (drawn.size() > kMostDrawnNodes) {
    std::ranges::stable_sort(drawn, {}, [](const FollowedNode* node) {
      return std::pair(node->outcome == FollowedNode::Outcome::Done, node->state == "held");
    });
    drawn.resize(kMostDrawnNodes);
  }
  Table table({"NODE", "PODS MOVED", "STATE", "REASON"});
  for (const FollowedNode* node : drawn) {
    table.add({node->name, podsBar(*node), node->state, node->reason});
    if (node->outcome == FollowedNode::Outcome::Pending) continue;
    table.paint(2, node->outcome == FollowedNode::Outcome::Done ? style::kGreen : style::kRed);
  }
  std::ostringstream frame;
  const Console framed{console_.in, frame, console_.err, true, console_.colour, console_.width};
  table.print(framed);
  if (drawn.size() < nodes.size())
    frame << namesWith(nodes, true).size() << " of " << nodes.size() << " nodes are done\n";
  if (!fault.empty()) printNotes(framed, {"this may be out of date: " + fault});
  if (linesDrawn_ > 0) console_.out << fmt::format("\x1b[{}F\x1b[J", linesDrawn_);
  console_.out << frame.view() << std::flush;
  linesDrawn_ = static_cast<std::size_t>(std::ranges::count(frame.view(), '\n'));
}

std::string releaseCommandFor(const Invocation& call, const std::vector<std::string>& nodes) {
  const std::string ns = call.line.last("namespace");
  return shown(fmt::format("drainoctl release {}{}", ns.empty() ? "" : "-n " + ns + ' ', fmt::join(nodes, " ")));
}

void printDrainResult(const Invocation& call, const model::DrainRequest& request,
                      const std::vector<FollowedNode>& nodes, bool timedOut) {
  using yaml::Node;
  const Console& console = call.console;
  if (call.json) {
    Node list = Node::list();
    for (const FollowedNode& node : nodes) list.children.push_back(followedNodeAsJson(node));
    Node json = Node::map();
    json.add("request", Node::string(request.id))
        .add("nodes", std::move(list))
        .add("timedOut", Node::boolean(timedOut));
    console.out << yaml::toJson(json, 2) << '\n';
    return;
  }
  const std::vector<std::string> done = namesWith(nodes, true);
  const std::vector<std::string> rest = namesWith(nodes, false);
  const auto anyEndedAs = [&](std::string_view state) {
    return rest.empty() && std::ranges::count(nodes, state, &FollowedNode::state) > 0;
  };
  const std::string goal = request.then.empty()
                               ? "drained"
                               : fmt::format("back in service{}{}", anyEndedAs("gone") ? " or gone" : "",
                                             anyEndedAs("cordoned") ? " or under someone else's cordon" : "");
  if (rest.empty()) {
    const std::string next = request.then.empty() ? " To undo that: " + releaseCommandFor(call, done) : "";
    console.out << painted(console, style::kGreen, "Done:")
                << fmt::format(" {} {}.{}\n", counted(done.size(), "node is", "nodes are"), goal, next);
    return;
  }
  for (const FollowedNode& node : nodes) {
    if (node.outcome != FollowedNode::Outcome::Failed) continue;
    printWrapped(console, "", shown(fmt::format("{} is {}: {}", node.name, node.state, node.reason)), style::kRed);
  }
  const bool served = std::ranges::all_of(
      nodes, [](const FollowedNode& node) { return node.served || node.outcome == FollowedNode::Outcome::Done; });
  console.out << painted(console, style::kRed, timedOut ? "Timed out:" : "Failed:")
              << fmt::format(
                     " {} of {} {}{}: {}\n", done.size(), counted(nodes.size(), "node is", "nodes are"), goal,
                     served ? " and well. To accept the rest as they are" : ". The request stands; to call it off",
                     releaseCommandFor(call, rest));
}

}  // namespace draino::cli
