#include "commands/status/status_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ostream>

#include "draino/status/problems.hpp"
#include "output/display.hpp"
#include "output/plan_output.hpp"
#include "output/work_output.hpp"

namespace draino::cli {
namespace {

std::string limitText(const std::optional<status::Limit>& limit) {
  return limit ? fmt::format("{}/{}", limit->used, limit->most) : "";
}

/// In one unit, as kubectl's AGE column has it.
std::string ageText(model::Duration age) {
  const auto seconds = std::max<std::int64_t>(std::chrono::floor<std::chrono::seconds>(age).count(), 0);
  if (seconds < 120) return fmt::format("{}s", seconds);
  if (seconds < 7200) return fmt::format("{}m", seconds / 60);
  return seconds < 172'800 ? fmt::format("{}h", seconds / 3600) : fmt::format("{}d", seconds / 86'400);
}

std::string podsText(const status::Node& node, const DrainSizes& sizes) {
  const std::size_t left = node.podsToEvict();
  const auto size = sizes.find(node.name);
  if (size == sizes.end() || size->second == 0) return node.pods ? std::to_string(left) : "";
  const double done = 1 - static_cast<double>(left) / static_cast<double>(size->second);
  return fmt::format("{} {} of {}", bar(done, done), left, size->second);
}

std::string_view stateStyle(std::string_view state) {
  if (state == "blocked" || state == "incomplete") return style::kRed;
  return state == "drained" || state == "healthy" ? style::kGreen : style::kYellow;
}

void printField(std::string_view name, std::string_view value, const Console& console) {
  if (!value.empty()) printWrapped(console, fmt::format("{:<15}", fmt::format("{}:", name)), shown(value));
}

void printCluster(const status::Cluster& cluster, const std::optional<status::Silence>& silence,
                  const Console& console) {
  const std::string leader = cluster.leader.empty() ? "no leader; is the service running?" : "led by " + cluster.leader;
  printField("Service", fmt::format("{}, {}", cluster.lease, leader), console);
  if (silence) printField("Problem", "The service is not answering: " + silence->cause, console);
  printField("Nodes",
             fmt::format("{}, with {} cordoned (at most {}) and {} draining (at most {})", cluster.nodes,
                         cluster.cordons.used, cluster.cordons.most, cluster.drains.used, cluster.drains.most),
             console);
  if (cluster.paused) printField("Paused", "by draino/paused on the service's Namespace", console);
  for (const std::string& zone : cluster.trippedZones) {
    printField("Breaker open", zone.empty() ? "for the nodes without a zone" : "in zone " + zone, console);
  }
  console.out << '\n';
}

void printTenants(const std::vector<status::Tenant>& tenants, const Console& console) {
  Table table({"POLICY", "CONFIG", "NODES", "OUTSIDE GRANT", "CORDONED", "DRAINING"});
  for (const status::Tenant& tenant : tenants) {
    const auto addRow = [&](std::vector<std::string> cells) {
      cells.insert(cells.begin() + 1, tenant.accepted ? "accepted" : "rejected");
      table.add(std::move(cells));
      if (!tenant.accepted) table.paint(1, style::kRed);
    };
    if (tenant.policies.empty() && !tenant.ns.empty()) addRow({tenant.ns, "", "", "", ""});
    for (const status::Policy& policy : tenant.policies) {
      addRow({policy.id, std::to_string(policy.selectedNodes), std::to_string(policy.outsideGrant),
              limitText(policy.cordons), limitText(policy.drains)});
    }
  }
  table.empty() ? void(console.out << "No policy is in force.\n") : table.print(console);
}

struct WorkRow {
  std::string policy;
  const drain::RollReport* work;
  std::string_view hold;
  bool awaitsRelease = false;
};

std::vector<WorkRow> workRowsOf(const status::View& view) {
  std::vector<WorkRow> rows;
  for (const status::Tenant& tenant : view.tenants) {
    for (const status::Policy& policy : tenant.policies) {
      if (const auto& work = policy.roll ? policy.roll : policy.plannedWork)
        rows.push_back({policy.id, &*work, policy.hold, policy.awaitsRelease});
    }
    if (tenant.requestWork) rows.push_back({model::requestPolicyId(tenant.ns), &*tenant.requestWork});
  }
  return rows;
}

void printRolls(const status::View& view, const Console& console) {
  const std::vector<WorkRow> rows = workRowsOf(view);
  if (rows.empty()) return;
  Table table({"POLICY", "ROLL", "DONE", "FAILED", "SKIPPED", "NEXT", "STATE"});
  for (const WorkRow& row : rows) {
    const drain::RollReport& work = *row.work;
    // Only a roll counts the turns that are over.
    const bool rolls = !work.name.empty();
    table.add({row.policy, work.name,
               rolls             ? progressText(work)
               : work.left() > 0 ? fmt::format("{} left", work.left())
                                 : "",
               std::to_string(work.failed), rolls ? std::to_string(work.skipped) : "",
               work.next.empty() ? "" : work.next.front(), workStateText(work, row.hold, row.awaitsRelease)});
    if (work.halted || work.paused) table.paint(6, work.halted ? style::kRed : style::kYellow);
  }
  console.out << '\n';
  table.print(console);
  for (const WorkRow& row : rows) {
    const drain::RollReport& work = *row.work;
    if (work.finishesAt && !row.awaitsRelease) {
      printWrapped(console, "",
                   shown(fmt::format("{}{} should end at about {}.", row.policy,
                                     work.wave.empty() ? "" : " is in wave " + work.wave + ", and",
                                     model::formatTimestamp(*work.finishesAt))));
    }
    printStop(row.policy, work, console);
    printGangs("Gangs of " + row.policy + ":", work.gangs, work.moreGangs, console);
  }
}

void printRemarks(const status::View& view, const Console& console) {
  for (const status::Tenant& tenant : view.tenants) {
    const std::string name = tenant.ns.empty() ? "platform" : shown(tenant.ns);
    for (const std::string& error : tenant.errors) {
      console.out << name << ": " << painted(console, style::kRed, "error:") << ' ' << shown(error) << '\n';
    }
    const auto aboutAction = [](const std::string& error) { return error.ends_with(drain::kRestIsInForce); };
    if (!tenant.accepted && !std::ranges::all_of(tenant.errors, aboutAction))
      console.out << name << ": the last accepted text, if there was one, stays in force\n";
    for (const std::string& warning : tenant.allWarnings()) {
      console.out << name << ": " << painted(console, style::kYellow, "warning:") << ' ' << shown(warning) << '\n';
    }
  }
  printNotes(console, view.notes);
}

void printNodeTable(const status::View& view, const DrainSizes& sizes, const Console& console) {
  Table table({"NODE", "STATE", "POLICY", "AGE", "TO EVICT", "REASON"});
  for (const status::Node& node : view.nodes) {
    table.add({node.name, node.step.empty() ? node.state : fmt::format("{} ({})", node.state, node.step), node.policy,
               node.record ? ageText(view.time - node.record->cordonedAt) : "", podsText(node, sizes), node.reason});
    const bool failed =
        node.step == model::kFailed || node.step == model::kQuarantined || node.why == toString(drain::Why::TurnFailed);
    table.paint(1, failed ? style::kRed : stateStyle(node.state));
  }
  if (!table.empty()) return table.print(console);
  const auto hasPods = [](const status::Tenant& tenant) { return tenant.pods && !tenant.pods->empty(); };
  const bool seesAll = view.cluster && std::ranges::none_of(view.tenants, hasPods);
  console.out << (seesAll ? "No node is in progress.\n" : "No node is in progress under these policies.\n");
}

void printOwnedPods(const status::View& view, const Console& console) {
  Table table({"POD", "NODE", "ACTION", "REASON"});
  std::size_t more = 0;
  for (const status::Tenant& tenant : view.tenants) {
    more += tenant.morePods;
    if (!tenant.pods) continue;
    for (const drain::OwnedPod& pod : *tenant.pods) {
      table.add({tenant.ns + '/' + pod.name, pod.node, std::string(toString(pod.action)), pod.reason});
      if (pod.action != drain::PodAction::Evict) table.paint(2, style::kYellow);
    }
  }
  if (table.empty()) return;
  console.out << '\n';
  table.print(console);
  if (more > 0) console.out << "and " << counted(more, "more pod", "more pods") << '\n';
}

void printUpdatedAt(const status::View& view, const Console& console) {
  if (view.cluster || view.tenants.empty()) return;
  const std::optional<model::WallTime>& time = view.tenants.front().updatedAt;
  if (time)
    console.out << fmt::format("Last changed at {}, {} ago.\n", model::formatTimestamp(*time),
                               ageText(view.time - *time));
}

void printOneNode(const status::Node& node, const DrainSizes& sizes, const Console& console) {
  const auto joined = [](const std::vector<std::string>& texts) { return fmt::format("{}", fmt::join(texts, "; ")); };
  printField("Node", node.name, console);
  printField("State", node.state, console);
  printField("Step", node.step, console);
  printField("Reason", node.reason, console);
  printField("Selected by", joined(node.selectedBy), console);
  printField("Policy", node.policy, console);
  printField("Firing now", joined(node.triggers), console);
  if (const std::optional<model::Record>& record = node.record) {
    printField("Triggered by", joined(record->triggers), console);
    printField("Cordoned at", model::formatTimestamp(record->cordonedAt), console);
    printField("Cordon", record->ownCordon ? "the service's own" : "not the service's to lift", console);
    if (record->drainStartedAt) printField("Drain started", model::formatTimestamp(*record->drainStartedAt), console);
    if (record->repair) printField("Actions run", joined(record->repair->actions), console);
    if (record->blockedAt) printField("Blocked since", model::formatTimestamp(*record->blockedAt), console);
  }
  if (sizes.contains(node.name)) printField("To evict", podsText(node, sizes), console);
  if (!node.pods || node.pods->empty()) return;
  console.out << "Pods:\n";
  printPodPlans(*node.pods, console);
}

void printRemedies(const status::View& view, const Console& console) {
  for (const status::Problem& problem : status::problemsOf(view)) {
    if (problem.nodes.empty()) continue;
    const std::string owner = problem.owner.empty() ? "the platform" : problem.owner;
    printWrapped(console, "", shown(fmt::format("For {} to mend: {}. {}.", owner, problem.meaning, problem.advice)));
    if (!problem.command.empty()) console.out << "  " << painted(console, style::kGreen, problem.command) << '\n';
  }
}

}  // namespace

void printOverview(const status::View& view, const DrainSizes& sizes, const Console& console) {
  if (view.cluster) printCluster(*view.cluster, view.silence, console);
  printTenants(view.tenants, console);
  printRolls(view, console);
  console.out << '\n';
  printNodeTable(view, sizes, console);
  printOwnedPods(view, console);
  printUpdatedAt(view, console);
  printRemarks(view, console);
}

void printNodeDetails(const status::View& view, const DrainSizes& sizes, const Console& console) {
  for (const status::Node& node : view.nodes) printOneNode(node, sizes, console);
  if (!view.cluster) printOwnedPods(view, console);
  printRemedies(view, console);
  view.cluster ? printNotes(console, view.notes) : printRemarks(view, console);
}

}  // namespace draino::cli
