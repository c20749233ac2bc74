#include <algorithm>
#include <chrono>
#include <ostream>
#include <sstream>

#include "cluster/status_reader.hpp"
#include "command.hpp"
#include "commands/status/status_output.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kStatusUsage = R"(Usage: drainoctl status [FLAG...] [NODE]

Shows the tenants, the limits in use, and each node in progress with what it waits for. With a NODE, it tells that
node's whole story. With only a tenant's rights, it shows what the service has written on the tenant's ConfigMap.

Examples:
  drainoctl status
  drainoctl status n7
  drainoctl status -n payments --watch
  drainoctl status -o json | jq '.nodes[] | select(.state == "blocked")'
)";

constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";

void printStatus(const Invocation& call, const status::View& view, const DrainSizes& sizes, const Console& console) {
  if (call.json) {
    console.out << yaml::toJson(statusAsJson(view), call.line.isOn("watch") ? 0 : 2) << '\n';
  } else if (call.line.arguments.empty()) {
    printOverview(view, sizes, console);
  } else {
    printNodeDetails(view, sizes, console);
  }
}

DrainSizes grownSizes(const status::View& view, const DrainSizes& known) {
  DrainSizes sizes;
  for (const status::Node& node : view.nodes) {
    if (!node.record || !node.pods) continue;
    const auto before = known.find(node.name);
    sizes[node.name] = std::max(node.podsToEvict(), before == known.end() ? 0 : before->second);
  }
  return sizes;
}

/// Ends only when the output does. Off a terminal, a frame is printed only if more than its ages has changed.
Exit watchStatus(const Invocation& call, Source& source, const std::string& node, status::View view) {
  const Console& console = call.console;
  const bool redraws = console.terminal && !call.json;
  DrainSizes sizes;
  std::string last;
  while (console.out) {
    sizes = grownSizes(view, sizes);
    std::string content = yaml::toJson(statusAsJson(view));
    if (redraws || content != last) {
      std::ostringstream frame;
      printStatus(call, view, sizes, {console.in, frame, console.err, console.terminal, console.colour, console.width});
      const bool separated = !last.empty() && !call.json;
      console.out << (redraws ? kClearScreen : separated ? "\n" : "") << frame.str() << std::flush;
    }
    last = std::move(content);
    source.idle(std::chrono::seconds(1));
    if (const std::string fault = source.staleness(); !fault.empty()) {
      view.notes = {"this may be out of date: " + fault};
      continue;
    }
    auto next = readStatusView(call, source, node);
    if (!next) return call.trouble(next.error().message);
    view = std::move(*next);
  }
  return Exit::Fine;
}

Exit runStatus(const Invocation& call) {
  if (call.line.arguments.size() > 1) return call.trouble("status takes one node at most");
  const bool watch = call.line.isOn("watch");
  if (watch && !call.line.all("snapshot").empty()) return call.trouble("--watch needs a cluster, not a snapshot");
  std::string node = call.line.arguments.empty() ? "" : call.line.arguments.front();
  if (node.starts_with("node/")) node.erase(0, node.find('/') + 1);
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  if (watch) (*source)->follow();
  auto view = readStatusView(call, **source, node);
  if (!view) return call.trouble(view.error().message);
  if (watch) return watchStatus(call, **source, node, std::move(*view));
  printStatus(call, *view, {}, call.console);
  return Exit::Fine;
}

}  // namespace

Command statusCommand() {
  return {
      "status",
      "Show tenants, limits and the nodes in progress",
      kStatusUsage,
      {{"watch", options::Flag::Shape::Switch, "Keep it live, with a progress bar for each drain", "", "Flags", 'w'},
       snapshotFlag()},
      runStatus};
}

}  // namespace draino::cli
