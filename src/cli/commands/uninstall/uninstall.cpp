#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "command.hpp"
#include "commands/uninstall/sweep.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kUninstallUsage = R"(Usage: drainoctl uninstall [NAME] [FLAG...]

Removes the cordons, taints, marks, conditions and Leases of a service that has stopped, and puts its detached pods back.
It pauses each policy that still names a roll, so that a new installation does not run that again.
It keeps the cordon of a node that may be unwell or about to go down, says why, and then exits with 1.
If the cluster has several installations, give the NAME of one's Lease, and its namespace with -n.

Examples:
  drainoctl uninstall --dry-run
  helm uninstall draino -n kube-system --wait && drainoctl uninstall
  drainoctl uninstall draino -n kube-system --force
)";

/// In the order of SweptItem::Fate.
constexpr std::array<std::string_view, 5> kFateNames{"removed", "kept", "left", "failed", "paused"};

std::string_view nameOfFate(const SweptItem& item) {
  return kFateNames.at(static_cast<std::size_t>(item.fate));
}

std::size_t countFate(const std::vector<SweptItem>& items, SweptItem::Fate fate) {
  return static_cast<std::size_t>(std::ranges::count(items, fate, &SweptItem::fate));
}

std::vector<std::string> uninstallNotes(const UninstallTarget& target, const std::vector<SweptItem>& items,
                                        SweepOptions options) {
  std::vector<std::string> notes = target.service.notes;
  if (target.service.flagsFrom != Service::FlagsFrom::Lease && target.service.settings.actions.empty()) {
    notes.emplace_back(
        "no remediation was looked for: that takes the service's --action flags, from its Lease or after --");
  }
  if (!target.others.empty()) {
    notes.push_back(fmt::format("nodes' histories, requests and draino/done stay, for the sake of {}",
                                fmt::join(target.others, ", ")));
  }
  const std::optional<policy::Policy>& platform = target.service.settings.platform;
  if (target.others.empty() && platform && !platform->roll.empty())
    notes.push_back(fmt::format("a new installation that is given --roll={} runs that roll again", platform->roll));
  if (countFate(items, SweptItem::Fate::Kept) > 0) {
    notes.emplace_back(options.force
                           ? "run this again once you have uncordoned those nodes, or deleted those pods"
                           : "run this again once those nodes are well or uncordoned; --force does not wait for that");
  }
  return notes;
}

void printSwept(const Console& console, const std::vector<SweptItem>& items) {
  Table table({"RESULT", "OBJECT", "WHAT"});
  for (const SweptItem& item : items) {
    table.add(
        {std::string(nameOfFate(item)), item.object, item.what + (item.reason.empty() ? "" : ": " + item.reason)});
    if (item.fate == SweptItem::Fate::Kept) table.paint(0, style::kYellow);
    if (item.fate == SweptItem::Fate::Failed) table.paint(0, style::kRed);
  }
  if (!table.empty()) table.print(console);
}

yaml::Node sweptAsJson(const std::vector<SweptItem>& items) {
  using yaml::Node;
  Node list = Node::list();
  for (const SweptItem& item : items) {
    Node& entry = list.children.emplace_back(Node::map());
    entry.add("result", Node::string(nameOfFate(item))).add("object", textOrNull(item.object));
    entry.add("what", Node::string(item.what)).add("reason", textOrNull(item.reason));
  }
  return list;
}

Exit runUninstall(const Invocation& call) {
  if (call.line.arguments.size() > 1 || call.line.isOn("all-namespaces"))
    return call.trouble("uninstall takes one installation at a time");
  const SweepOptions options{call.line.isOn("dry-run") || call.settings.defaults.dryRun, call.line.isOn("force")};
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  const auto target = findUninstallTarget(call, **source);
  if (!target) return call.trouble(target.error().message);
  const auto running = requireStopped(**source, target->service, call.console);
  if (running && !options.dryRun) return call.trouble(running->message);

  std::vector<SweptItem> items = sweep(**source, *target, options);
  std::ranges::stable_sort(items, {}, &SweptItem::fate);
  std::vector<std::string> notes = uninstallNotes(*target, items, options);
  if (running) notes.push_back("only a dry run works now, since " + running->message);
  const Exit exit = countFate(items, SweptItem::Fate::Failed) > 0 ? Exit::Trouble
                    : countFate(items, SweptItem::Fate::Kept) > 0 ? Exit::Finding
                                                                  : Exit::Fine;
  const std::string& name = target->service.leaseName;
  if (call.json) {
    yaml::Node json = yaml::Node::map();
    json.add("installation", yaml::Node::string(name)).add("dryRun", yaml::Node::boolean(options.dryRun));
    call.console.out << yaml::toJson(json.add("items", sweptAsJson(items)).add("notes", textList(notes)), 2) << '\n';
    return exit;
  }
  printSwept(call.console, items);
  printNotes(call.console, notes);
  printWrapped(call.console, "",
               options.dryRun       ? fmt::format("This was a dry run: nothing of {} was removed.", name)
               : exit == Exit::Fine ? fmt::format("Nothing is left of {}.", name)
                                    : fmt::format("Some of {} is left.", name));
  return exit;
}

}  // namespace

Command uninstallCommand() {
  using Shape = options::Flag::Shape;
  return {"uninstall",
          "Remove what a stopped service has left in the cluster",
          kUninstallUsage,
          {{"dry-run", Shape::Switch, "Print what would be removed and kept, and change nothing"},
           {"force", Shape::Switch, "Also uncordon nodes that may be unwell, and delete their remediations"}},
          runUninstall,
          false};
}

}  // namespace draino::cli
