#include "maintenance_commands.hpp"

#include <functional>

#include "draino/kube/annotations.hpp"
#include "draino/plan/requests.hpp"

namespace draino::scenarios {
namespace {

std::string marksOf(const model::Node& node) {
  Words marks;
  for (const model::Labels* each : {&node.labels, &node.maintenance.marks, &node.maintenance.autoscalerMarks}) {
    for (const auto& [key, value] : *each) marks.push_back(fmt::format("{}={}", key, value));
  }
  for (const model::Taint& taint : node.taints) marks.push_back(taint.key + ':' + taint.effect);
  if (node.maintenance.request) marks.emplace_back("requested");
  if (node.maintenance.releaseRequested) marks.emplace_back("releasing");
  return joinFrom(marks, 0);
}

std::string historyOf(const model::Node& node) {
  std::string text = fmt::format("{} cordons", node.maintenance.history.size());
  for (const model::PastCordon& past : node.maintenance.history) {
    text += fmt::format("; {} by {} for {} lasted {}, moved {}{}", past.ended, past.policy, past.reason,
                        model::formatDuration(past.lasted), past.podsMoved, past.step.empty() ? "" : ", " + past.step);
  }
  return text;
}

std::string limitsOf(const Stage& stage, const std::string& ns) {
  const auto text = [](drain::Limit limit) { return fmt::format("{}/{}", limit.used, limit.most); };
  const drain::PolicyReport policy = stage.engine->tenantReport(ns).policies.at(0);
  return fmt::format("cordons {}, drains {}; cluster drains {}", text(policy.cordons), text(policy.drains),
                     text(stage.engine->clusterReport().drains));
}

void setInfo(model::Node& node, const std::string& setting) {
  const auto [name, value] = cutAt(setting, '=');
  (name == "kernel" ? node.info.kernelVersion : node.info.kubeletVersion) = value;
}

void ask(model::Node& node, const std::string& text) {
  const auto request = kube::decodeRequest(text);
  node.maintenance.request = request ? std::optional(*request) : std::nullopt;
  node.maintenance.requestError = request || text.empty() ? "" : request.error().message;
}

void release(model::Node& node, const std::string& ns) {
  const plan::PatchIfAny patch = plan::patchToRelease(node, ns);
  if (!patch) throw std::runtime_error(patch.error().message);
  (*patch).value().applyTo(node);
}

void damage(model::Node& node, const std::string& what) {
  if (what == "stage") {
    node.record->repair->stage = "dancing";
    return;
  }
  model::Maintenance& stored = node.maintenance;
  if (what == "undone") return stored.done.clear();
  if (what == "turns") {
    stored.turns.clear();
    stored.turnsError = "not JSON";
    return;
  }
  if (what == "history") stored.history.clear();
  if (what == "done") stored.done.clear();
  (what == "history" ? stored.historyError : stored.doneError) = "not JSON";
}

void changeRemediation(Stage& stage, const std::string& node, const std::string& what) {
  if (what == "gone") return stage.engine->remove(stage.remediations.extract(node).mapped());
  if (what == "foreign")
    stage.remediations[node] = {
        .kind = stage.remediationKind(), .node = node, .uid = "theirs", .name = node + "-x7k2p"};
  stage.remediations.at(node).failed = what == "fails";
  stage.remediations.at(node).succeeded = what == "succeeds";
  stage.engine->put(stage.remediations.at(node));
}

void changeMaintenanceLease(Stage& stage, const Words& words) {
  if (words.at(2) == "gone") return stage.engine->remove(stage.maintenanceLeases.extract(words[1]).mapped());
  const auto durationAt = [&](std::size_t at) {
    return at < words.size() ? *model::parseDuration(words[at]) : model::Duration();
  };
  stage.putMaintenanceLease(words[1], words[2] == "-" ? "" : words[2], durationAt(3), durationAt(4));
}

void setAutoscalerMark(model::Node& node, const std::string& setting) {
  const auto [key, value] = cutAt(setting, '=');
  value == "-" ? node.maintenance.autoscalerMarks.erase(key) : node.maintenance.autoscalerMarks.set(key, value);
}

/// A duration counts from now, and other text stands as it is.
void setDeadline(const Stage& stage, model::Node& node, const std::string& text) {
  const auto left = model::parseDuration(text);
  if (text == "-") node.maintenance.deadline.reset();
  if (text != "-") node.maintenance.deadline = left ? model::formatTimestamp(stage.now.wall + *left) : text;
}

/// Answers what the core asks for one policy, or with `flags` for the flags.
void answerAlerts(Stage& stage, const Words& words) {
  const std::string policy = words.at(1) == "flags" ? "" : words.at(1);
  const std::vector<drain::AlertQuery> queries = stage.engine->alertQueries();
  const auto query = std::ranges::find(queries, policy, &drain::AlertQuery::policy);
  if ((query == queries.end()) != (words.at(2) == "unasked"))
    throw std::runtime_error("that is not what the core asks");
  if (query == queries.end()) return;
  stage.engine->alertsAnswered(*query,
                               {words[2] == "firing" ? words.at(3) : "", words[2] == "down" ? "it is down" : ""});
}

}  // namespace

bool runMaintenanceCheck(Stage& stage, const Words& words) {
  if (words[0] == "marks") {
    for (const std::string& node : expand(words.at(1))) expectText(marksOf(stage.nodes.at(node)), joinFrom(words, 2));
  } else if (words[0] == "remembers") {
    expectText(historyOf(stage.nodes.at(words.at(1))), joinFrom(words, 2));
  } else if (words[0] == "uses") {
    expectText(limitsOf(stage, words.at(1)), joinFrom(words, 2));
  } else if (words[0] == "errs") {
    expectText(joinFrom(stage.engine->tenantReport(words.at(1)).errors, 0), joinFrom(words, 2));
  } else {
    return false;
  }
  return true;
}

bool runMaintenanceCommand(Stage& stage, const Words& words) {
  const std::map<std::string, std::function<void(model::Node&)>> onNodes{
      {"reboot", [](model::Node& node) { node.info.bootId += '+'; }},
      {"runs", [&](model::Node& node) { setInfo(node, words.at(2)); }},
      {"unmark", [](model::Node& node) { node.maintenance.marks = {}; }},
      {"keep", [&](model::Node& node) { setAutoscalerMark(node, words.at(2)); }},
      {"request", [&](model::Node& node) { ask(node, joinFrom(words, 2)); }},
      {"deadline", [&](model::Node& node) { setDeadline(stage, node, joinFrom(words, 2)); }},
      {"event", [&](model::Node& node) { node.maintenance.scheduledEvent = joinFrom(words, 2); }},
      {"free", [&](model::Node& node) { release(node, words.size() > 2 ? words[2] : ""); }},
      {"damage", [&](model::Node& node) { damage(node, words.at(2)); }}};
  if (const auto found = onNodes.find(words[0]); found != onNodes.end()) {
    for (const std::string& name : expand(words.at(1))) {
      found->second(stage.nodes.at(name));
      stage.publish(stage.nodes.at(name));
    }
  } else if (words[0] == "remediation") {
    changeRemediation(stage, words.at(1), words.at(2));
  } else if (words[0] == "remediations") {
    stage.engine->setAccess(stage.remediationKind(),
                            words.at(1) == "live" ? drain::Access::Current : drain::Access::Forbidden);
  } else if (words[0] == "finalizers") {
    stage.remediationsHaveFinalizers = true;
  } else if (words[0] == "maintenance") {
    changeMaintenanceLease(stage, words);
  } else if (words[0] == "maintenances") {
    using enum drain::Access;
    stage.maintenanceLeaseAccess = words.at(1) == "live" ? Current : words[1] == "stale" ? Stale : Forbidden;
    stage.engine->setMaintenanceLeaseAccess(stage.maintenanceLeaseAccess);
  } else if (words[0] == "action") {
    stage.flags.push_back("--action=" + joinFrom(words, 1));
    stage.restart();
  } else if (words[0] == "alerts") {
    answerAlerts(stage, words);
  } else if (words[0] == "calls") {
    stage.callRefusal = joinFrom(words, 1);
  } else if (words[0] == "taints") {
    stage.showsTaints = true;
  } else {
    return false;
  }
  return true;
}

}  // namespace draino::scenarios
