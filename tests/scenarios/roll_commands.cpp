#include "roll_commands.hpp"

#include "draino/model/text.hpp"

namespace draino::scenarios {
namespace {

/// The namespace `platform` stands for the flags, and `NS/@request` for that one's requests.
std::string namespaceIn(const std::string& word) {
  const std::string ns = cutAt(word, '/').first;
  return ns == "platform" ? "" : ns;
}

std::optional<drain::RollReport> workOf(const Stage& stage, const std::string& word) {
  const drain::TenantReport report = stage.engine->tenantReport(namespaceIn(word));
  if (word.ends_with("@request")) return report.requestWork;
  return report.policies.at(0).roll ? report.policies[0].roll : report.policies[0].plannedWork;
}

std::string countsOf(const std::optional<drain::RollReport>& work) {
  if (!work) return "none";
  std::string text = fmt::format("{} {} of {}", work->name.empty() ? "-" : work->name, work->done, work->total);
  if (work->failed > 0) text += fmt::format(", {} failed", work->failed);
  if (work->skipped > 0) text += fmt::format(", {} skipped", work->skipped);
  if (work->removed > 0) text += fmt::format(", {} removed", work->removed);
  return text + (work->halted ? " halted" : "") + (work->paused ? " paused" : "");
}

std::string turnOf(const Stage& stage, const std::string& word, const std::string& node) {
  const std::string policy = stage.engine->tenantReport(namespaceIn(word)).policies.at(0).id;
  std::vector<drain::TurnReport> turns = stage.engine->turnsOfGoneNodes(policy, drain::Preview::Reader::Tenant);
  if (const auto turn = stage.engine->turnReport(policy, node, drain::Preview::Reader::Tenant)) turns.push_back(*turn);
  const auto turn = std::ranges::find(turns, node, &drain::TurnReport::node);
  if (turn == turns.end()) return "nothing";
  return fmt::format("{}, kernel {} to {}, moved {}, replaced by {}: {}", toString(turn->outcome),
                     turn->before.kernelVersion, turn->after.kernelVersion, turn->podsMoved, turn->replacement,
                     turn->reason);
}

void control(Stage& stage, const Words& words) {
  const std::string ns = namespaceIn(words.at(1));
  model::RollControl control = stage.rollControls[ns].value_or({});
  const std::optional<drain::RollReport> work = workOf(stage, words[1]);
  const std::string policy =
      words[1].ends_with("@request") ? model::requestPolicyId(ns) : stage.engine->tenantReport(ns).policies.at(0).id;
  control.policies = {{policy, work ? work->name : "", words.at(2) == "pause", {words.begin() + 3, words.end()}}};
  control.error = words[2] == "damaged" ? "not JSON" : "";
  if (words[2] == "damaged") control.policies.clear();
  if (words[2] == "resume") {
    for (const drain::FailureReport& failure : work.value_or(drain::RollReport()).failures)
      control.excused.insert(failure.id);
    if (ns.empty()) control.excused.insert(stage.engine->clusterReport().controlPlaneExcuse);
    control.excused.erase("");
  }
  stage.rollControls[ns] = control;
  if (!ns.empty()) return stage.engine->setRollControl(ns, control);
  model::Namespace& own = stage.namespaces[stage.inputs().settings.ownNamespace];
  own.name = stage.inputs().settings.ownNamespace;
  own.rollControl = control;
  stage.engine->put(own);
}

void putSize(Stage& stage, const Words& words) {
  using enum model::WorkloadKind;
  const std::vector<std::string_view> parts = model::split(words.at(1), '/');
  const std::string name(parts.at(2));
  const model::WorkloadKind kind = parts[1] == "DaemonSet"     ? DaemonSet
                                   : parts[1] == "StatefulSet" ? StatefulSet
                                                               : ReplicaSet;
  stage.engine->put(stage.workloadSizes[words[1]] = {kind, std::string(parts[0]), name,
                                                     parts[1] == "Deployment" ? name : "", std::stoi(words.at(2))});
}

}  // namespace

bool runRollCheck(const Stage& stage, const Words& words) {
  if (words[0] == "rolled") {
    if (const std::string counts = countsOf(workOf(stage, words.at(1))); counts != joinFrom(words, 2))
      throw std::runtime_error("it says: " + counts);
  } else if (words[0] == "halts") {
    const drain::FailureReport cause = workOf(stage, words.at(1)).value().failures.at(0);
    expectText(fmt::format("{} {}: {}", cause.node, cause.cause, cause.reason), joinFrom(words, 2));
  } else if (words[0] == "next") {
    expectText('[' + joinFrom(workOf(stage, words.at(1)).value().next, 0) + ']', joinFrom(words, 2));
  } else if (words[0] == "ends") {
    const drain::RollReport work = workOf(stage, words.at(1)).value();
    const std::string end = work.finishesAt ? model::formatTimestamp(*work.finishesAt) : "unknown";
    expectText(fmt::format("wave {}, at {}{}", work.wave, end, work.late ? ", late" : ""), joinFrom(words, 2));
  } else if (words[0] == "gangs") {
    std::string text;
    const drain::RollReport work = workOf(stage, words.at(1)).value();
    for (const drain::GangReport& gang : work.gangs)
      text += fmt::format("{} on {}: {}, {} restarts. ", gang.name, joinFrom(gang.nodes, 0), gang.state, gang.restarts);
    expectText(text, joinFrom(words, 2));
  } else if (words[0] == "reports") {
    expectText(turnOf(stage, words.at(1), words.at(2)), joinFrom(words, 3));
  } else {
    return false;
  }
  return true;
}

bool runRollCommand(Stage& stage, const Words& words) {
  if (words[0] == "roll") {
    control(stage, words);
  } else if (words[0] == "size") {
    putSize(stage, words);
  } else if (words[0] == "sizes") {
    using enum drain::Access;
    stage.workloadAccess = words.at(1) == "live" ? Current : (words[1] == "stale" ? Stale : Forbidden);
    for (const model::WorkloadKind kind : model::kWorkloadKinds) stage.engine->setAccess(kind, stage.workloadAccess);
  } else if (words[0] == "lease") {
    stage.loseLease();
  } else if (words[0] == "clock") {
    const std::string& offset = words.at(1);
    stage.clockError = offset.starts_with('-') ? -duration(offset.substr(1)) : duration(offset);
    stage.restart();
  } else {
    return false;
  }
  return true;
}

}  // namespace draino::scenarios
