#include "commands/audit/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "cluster/ask.hpp"
#include "cluster/cluster_data.hpp"
#include "draino/model/text.hpp"
#include "draino/plan/audit.hpp"
#include "files/tried_files.hpp"
#include "output/display.hpp"
#include "output/plan_output.hpp"
#include "output/work_output.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kAuditUsage = R"(Usage: drainoctl audit [FLAG...]

Answers: if each node were drained alone, now, what would not move? It lists those workloads, the worst first, each
with its cause and the smallest setting that mends it. The exit status is 1 if there is any.
It then names the workloads that planned work would leave with no ready pod, and ends with one suggestion: the settings
that let every node finish with the fewest outages, and what each would lose.
With only a tenant's rights, it asks the running service through the namespace's ConfigMap.

Examples:
  drainoctl audit
  drainoctl audit -n payments -f config.yaml
  drainoctl audit --snapshot cluster.json -o json | jq -r '.findings[].fix'
)";

struct AuditAnswer {
  plan::Audit audit;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  bool partial = false;

  bool refused() const { return std::ranges::any_of(findings, &Finding::isError); }
};

model::Result<AuditAnswer> auditByAsking(const Invocation& call, Source& source) {
  AuditAnswer answer;
  auto given = askService(call, source, plan::Question::Command::Audit, answer.findings);
  if (!given) return given.error();
  answer.audit = std::move(given->audit);
  answer.notes = std::move(given->notes);
  answer.partial = given->partial;
  return answer;
}

model::Result<AuditAnswer> auditByReading(const Invocation& call, const std::string& ns, const ClusterData& data) {
  AuditAnswer answer;
  auto tried = readTriedFiles(call, ns, data.inputs.settings, answer.findings);
  if (!tried) return tried.error();
  if (const auto fault = tried->empty() ? std::nullopt : requireGrants(data)) return *fault;
  if (answer.refused()) return answer;
  const std::string only = call.onlyNamespace();
  const std::vector<model::Namespace>& known = data.inputs.namespaces;
  if (!only.empty() && !known.empty() && std::ranges::count(known, only, &model::Namespace::name) == 0) {
    return model::Error{"there is no namespace " + model::quote(only)};
  }
  answer.audit = plan::audit(data.inputs, {.configMaps = std::move(*tried)}, only);
  answer.notes = data.notesOn({.missedKinds = answer.audit.missedKinds});
  std::ranges::move(answer.audit.notes, std::back_inserter(answer.notes));
  if (!only.empty()) answer.notes.push_back(fmt::format("only the pods of {} are judged", only));
  answer.notes.push_back(data.service.describeFlags());
  return answer;
}

model::Result<AuditAnswer> readAudit(const Invocation& call, Source& source) {
  auto data = readClusterData(call, source, true);
  if (!data) return mayAskService(call, source) ? auditByAsking(call, source) : data.error();
  return auditByReading(call, source.currentNamespace(), *data);
}

struct FixPlace {
  std::string_view key;
  std::string_view place;

  bool isIn(const plan::AuditFinding& finding) const {
    return ('\n' + finding.fix).find(fmt::format("\n{}:", key)) != std::string::npos;
  }
  std::string text() const { return fmt::format("{} {}.", key, place); }
};

constexpr auto kFixPlaces = std::to_array<FixPlace>({
    {"workloads", "goes in the namespace's ConfigMap; put a new entry before those that are there"},
    {"scratchVolumes", "goes under the chart's defaults, or in a policy of the namespace"},
    {"allowPodPatch", "is a value of the chart, for an admin to set"},
});

void printWhereFixesGo(const plan::Audit& audit, const Console& console) {
  for (const FixPlace& place : kFixPlaces) {
    if (std::ranges::any_of(audit.findings, [&](const auto& finding) { return place.isIn(finding); }))
      printWrapped(console, "", place.text());
  }
}

void printSuggestion(const plan::Audit& audit, const Console& console) {
  if (audit.suggestion.empty()) return;
  console.out << '\n' << painted(console, style::kBold, "Suggestion:") << '\n';
  for (const auto& [where, setting, loses] : audit.suggestion) {
    console.out << "  " << painted(console, style::kGreen, shown(setting)) << '\n';
    printWrapped(console, "    in:    ", shown(where));
    printWrapped(console, "    loses: ", shown(loses));
  }
  if (audit.outagesLeft.empty()) console.out << "With that, no workload has an outage.\n";
  printOutages(audit.outagesLeft, console, "With that, ");
}

void printAuditText(const AuditAnswer& answer, const Console& console) {
  for (const Finding& finding : answer.findings) printFinding(finding, console);
  if (answer.refused()) return;
  const plan::Audit& audit = answer.audit;
  for (const plan::AuditFinding& finding : audit.findings) {
    console.out << painted(console, style::kBold, shown(finding.ns + ' ' + finding.workload)) << ": "
                << counted(finding.pods, "pod", "pods") << " on " << counted(finding.nodes, "node", "nodes") << '\n';
    printWrapped(console, "  cause: ", shown(finding.cause));
    std::string_view lead = "  fix:   ";
    for (const std::string_view line : model::split(finding.fix, '\n')) {
      if (line.starts_with("# ")) {
        printWrapped(console, lead, shown(line.substr(2)));
      } else {
        console.out << lead << painted(console, style::kGreen, shown(line)) << '\n';
      }
      lead = "         ";
    }
    console.out << '\n';
  }
  const std::string verdict = audit.findings.empty()
                                  ? "every pod would move"
                                  : counted(audit.findings.size(), "workload", "workloads") +
                                        (audit.drainable < audit.nodes ? " would not move" : " would have to wait");
  console.out << (audit.nodes == 0 ? "No node is selected, so nothing is judged.\n"
                                   : fmt::format("{} of {} would drain; {}.\n", audit.drainable,
                                                 counted(audit.nodes, "node", "nodes"), verdict));
  printWhereFixesGo(audit, console);
  printNotes(console, answer.notes);
  printGangs("In a roll, these gangs would move as one:", audit.gangs, 0, console);
  printOutages(audit.outages, console);
  printSuggestion(audit, console);
}

yaml::Node auditAsJson(const AuditAnswer& answer) {
  using yaml::Node;
  Node findings = Node::list();
  for (const plan::AuditFinding& finding : answer.audit.findings) {
    Node& entry = findings.children.emplace_back(Node::map());
    entry.add("namespace", Node::string(finding.ns)).add("workload", Node::string(finding.workload));
    entry.add("pods", Node::number(finding.pods)).add("nodes", Node::number(finding.nodes));
    entry.add("cause", Node::string(finding.cause)).add("fix", Node::string(finding.fix));
    std::vector<std::string> places;
    for (const FixPlace& place : kFixPlaces) {
      if (place.isIn(finding)) places.push_back(place.text());
    }
    entry.add("where", textList(places));
  }
  Node json = Node::map();
  json.add("nodes", Node::number(answer.audit.nodes)).add("drainable", Node::number(answer.audit.drainable));
  json.add("stuckNodes", textList(answer.audit.stuckNodes));
  json.add("findings", std::move(findings)).add("outages", outagesAsJson(answer.audit.outages));
  json.add("gangs", gangsAsJson(answer.audit.gangs));
  Node suggestion = Node::list();
  for (const auto& [where, setting, loses] : answer.audit.suggestion) {
    Node& entry = suggestion.children.emplace_back(Node::map());
    entry.add("where", Node::string(where)).add("setting", Node::string(setting)).add("loses", Node::string(loses));
  }
  json.add("suggestion", std::move(suggestion)).add("outagesWithSuggestion", outagesAsJson(answer.audit.outagesLeft));
  if (answer.refused()) addFindingsAsJson(answer.findings, json);
  return json;
}

void printAuditJson(const AuditAnswer& answer, const Console& console) {
  console.out << yaml::toJson(auditAsJson(answer), 2) << '\n';
  printNotes({console.in, console.err, console.err}, answer.notes);
}

Exit runAudit(const Invocation& call) {
  if (!call.line.arguments.empty()) {
    return call.trouble("audit takes no argument such as " + model::quote(call.line.arguments.front()) +
                        "; use -n NAMESPACE or -f FILE");
  }
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  const auto answer = readAudit(call, **source);
  if (!answer) return call.trouble(answer.error().message);
  call.json ? printAuditJson(*answer, call.console) : printAuditText(*answer, call.console);
  if (answer->refused() || !answer->audit.findings.empty()) return Exit::Finding;
  return answer->partial ? call.trouble("the service did not get to every node") : Exit::Fine;
}

}  // namespace

model::Result<yaml::Node> readAuditAsJson(const Invocation& call, Source& source) {
  const auto answer = readAudit(call, source);
  if (!answer) return answer.error();
  yaml::Node json = auditAsJson(*answer);
  return std::move(json.add("notes", textList(answer->notes)).add("partial", yaml::Node::boolean(answer->partial)));
}

Command auditCommand() {
  return {"audit",
          "Find the workloads that a drain would not move",
          kAuditUsage,
          {triedFileFlag(), snapshotFlag()},
          runAudit};
}

}  // namespace draino::cli
