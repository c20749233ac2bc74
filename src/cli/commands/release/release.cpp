#include <algorithm>

#include "cluster/node_access.hpp"
#include "command.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kReleaseUsage = R"(Usage: drainoctl release [FLAG...] NODE... | -l SELECTOR

Puts nodes back in service. It ends a request of drainoctl drain, a quarantine, a repair, and a node's turn in a roll.
It excuses a turn that has failed. The exit status is 1 if a node stays cordoned, as one does while its fault lasts.

Examples:
  drainoctl release n7 n8
  drainoctl release -n payments n7
  drainoctl release -l pool=payments,draino/state=drained
)";

constexpr model::Duration kReleasePatience = std::chrono::seconds(10);
constexpr model::Duration kReleasePoll = std::chrono::milliseconds(200);

struct ReleaseResult {
  bool released = false;
  std::string text;
};

ReleaseResult resultOfRelease(const plan::NodeStanding& before, const plan::NodeStanding* after) {
  if (after == nullptr) return {true, "is gone"};
  if (after->releasing) {
    const std::string state = after->state.empty() ? "in its turn" : after->state;
    return {false, "is still " + state + ": the service has not answered draino/release"};
  }
  if (after->state == "overridden") return {true, "is in service: someone has uncordoned it"};
  if (!after->state.empty() && after->planned) return {true, "is released, and taken again for " + after->triggers};
  if (!after->state.empty()) return {false, "stays cordoned, for " + after->triggers};
  if (after->turn && after->turn->failure.empty()) return {true, "is released, and its turn has yet to settle"};
  if (after->turn) return {true, "is released, and its turn counts as failed: " + after->turn->failure};
  if (before.state.empty() && before.turn) {
    return {true, before.turn->failure.empty() ? "is in service, and its turn is no longer waited for"
                                               : "is in service, and its failed turn is excused"};
  }
  if (!before.state.empty())
    return {true, after->unschedulable ? "is released, and someone else's cordon stays" : "is released"};
  return {true,
          before.request ? "is no longer to be drained" : "was not cordoned by the service, and has no request now"};
}

NodeAccess::Standings awaitRelease(NodeAccess& access, Source& source, const NodeChoice& choice) {
  source.follow();
  const auto giveUpAt = std::chrono::steady_clock::now() + kReleasePatience;
  while (true) {
    source.idle(kReleasePoll);
    NodeAccess::Standings nodes = access.look(choice);
    if (!nodes || std::ranges::none_of(*nodes, &plan::NodeStanding::releasing) ||
        std::chrono::steady_clock::now() >= giveUpAt) {
      return nodes;
    }
  }
}

Exit runRelease(const Invocation& call) {
  const auto choice = NodeChoice::of(call);
  if (!choice) return call.trouble(choice.error().message);
  if (choice->empty()) return call.trouble("release needs the name of a node, or -l SELECTOR");
  if (call.settings.defaults.dryRun) return call.trouble("release has no --dry-run");
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  NodeAccess access(call, **source);
  const auto before = access.release(*choice);
  if (!before) return call.trouble(before.error().message);
  // A release can take off the very label that was selected.
  const auto after = awaitRelease(access, **source, {namesOf(*before)});
  if (!after) return call.trouble(after.error().message);

  using yaml::Node;
  Node nodes = Node::list();
  bool all = true;
  for (const plan::NodeStanding& node : *before) {
    const auto [released, text] = resultOfRelease(node, findStanding(*after, node.name));
    all &= released;
    if (!call.json) printWrapped(call.console, "", shown(node.name + ' ' + text + '.'), released ? "" : style::kRed);
    Node& entry = nodes.children.emplace_back(Node::map());
    entry.add("name", Node::string(node.name))
        .add("released", Node::boolean(released))
        .add("reason", Node::string(text));
  }
  if (call.json) call.console.out << yaml::toJson(Node::map().add("nodes", std::move(nodes)), 2) << '\n';
  return all ? Exit::Fine : Exit::Finding;
}

}  // namespace

Command releaseCommand() {
  return {"release", "Put nodes back in service", kReleaseUsage, {selectorFlag()}, runRelease, false};
}

}  // namespace draino::cli
