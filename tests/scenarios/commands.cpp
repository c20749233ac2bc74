#include "commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "draino/model/names.hpp"
#include "draino/model/quantity.hpp"
#include "draino/model/text.hpp"
#include "maintenance_commands.hpp"
#include "owner_commands.hpp"
#include "roll_commands.hpp"
#include "words.hpp"

namespace draino::scenarios {
namespace {

void setCondition(model::Node& node, const Words& words, model::WallTime now) {
  const auto [type, status] = cutAt(words.at(2), '=');
  using enum model::ConditionStatus;
  model::Condition condition{type, status == "True" ? True : (status == "False" ? False : Unknown), now, now};
  for (std::size_t index = 3; index < words.size(); ++index) {
    const auto [name, offset] = cutAt(words[index], '=');
    const model::WallTime time = offset.starts_with('+') ? now + duration(offset.substr(1)) : now - duration(offset);
    (name == "since" ? condition.lastTransition : condition.lastHeartbeat) = time;
  }
  std::erase_if(node.conditions, [&](const model::Condition& known) { return known.type == condition.type; });
  node.conditions.push_back(condition);
}

void mark(model::Node& node, const std::string& what) {
  const auto [name, value] = cutAt(what, '=');
  node.ignored |= name == "ignore";
  node.retryRequested |= name == "retry";
  if (name == "unrecorded") node.record.reset();
  if (name == "spared") {
    node.taints.clear();
    node.unschedulable = false;
  }
  if (name == "legacy") node.legacyConditions = value;
  if (name == "foreign") node.record = model::Record{.installation = "other", .policy = "platform", .ownCordon = true};
  if (name != "damaged") return;
  node.record.reset();
  node.recordError = "not JSON";
}

void changeNode(Stage& stage, const std::string& name, const Words& words) {
  const std::string& verb = words[0];
  if ((verb == "node" || verb == "joins") && !stage.nodes.contains(name)) {
    const auto ready = verb == "node" ? model::ConditionStatus::True : model::ConditionStatus::False;
    stage.nodes[name] = {.name = name,
                         .uid = name + std::string(stage.timesJoined[name]++, '+'),
                         .createdAt = stage.now.wall,
                         .conditions = {{"Ready", ready}},
                         .allocatable = {.cpu = 4000, .pods = 110}};
  }
  model::Node& node = stage.nodes.at(name);
  for (std::size_t index = 2; (verb == "node" || verb == "joins") && index < words.size(); ++index) {
    const auto [key, value] = cutAt(words[index], '=');
    node.labels.set(key, value);
    if (value == "-") node.labels.erase(key);
  }
  if (verb == "condition") setCondition(node, words, stage.now.wall);
  if (verb == "taint") node.taints.push_back({words.at(2), "", "NoSchedule"});
  if (verb == "mark") mark(node, words.at(2));
  if (verb == "cordon" || verb == "uncordon") node.unschedulable = verb == "cordon";
  stage.publish(node);
}

struct PodDraft {
  model::Pod pod;
  model::PodShape shape;
  model::Labels labels;
  model::Labels annotations;
};

/// Gives the pod a volume that only its node can reach.
void pin(Stage& stage, PodDraft& draft) {
  const std::string& name = draft.pod.name;
  model::NodeAffinity here{{{.names = {{"metadata.name", model::Requirement::Operator::In, {draft.pod.node.text()}}}}}};
  stage.supporting.push_back({"", name, model::Volume{.nodeAffinity = model::Shared(std::move(here))}});
  stage.engine->put(stage.supporting.back());
  stage.supporting.push_back({draft.shape.ns, name, model::VolumeClaim{.volume = name}});
  stage.engine->put(stage.supporting.back());
  draft.shape.constraints.volumeClaims.push_back({name});
}

void joinDeployment(PodDraft& draft, const std::string& name) {
  draft.shape.controllerName = draft.shape.controllerUid = name + "-hash";
  draft.labels.set(std::string(model::names::kPodTemplateHash), "hash");
  draft.labels.set("app", name);
}

void joinService(PodDraft& draft, const std::string& group) {
  draft.labels.set("leaderworkerset.sigs.k8s.io/name", "model");
  draft.labels.set("leaderworkerset.sigs.k8s.io/group-index", group);
  draft.labels.set("leaderworkerset.sigs.k8s.io/group-key", group);
  draft.shape.controllerName = "model-" + group;
}

/// Gives the pod a claim and a volume of its own name.
void claim(Stage& stage, PodDraft& draft, const std::string& accessMode) {
  const std::string& name = draft.pod.name;
  stage.supporting.push_back({"", name, model::Volume{}});
  stage.engine->put(stage.supporting.back());
  stage.supporting.push_back(
      {draft.shape.ns, name, model::VolumeClaim{.request = {.accessModes = {accessMode}}, .volume = name}});
  stage.engine->put(stage.supporting.back());
  draft.shape.constraints.volumeClaims.push_back({name});
}

model::Selector ofSameApp(const PodDraft& draft) {
  return *model::parseSelector("app=" + *draft.labels.find("app"));
}

void readPodOption(Stage& stage, PodDraft& draft, const std::string& option) {
  model::Pod& pod = draft.pod;
  model::PodShape& shape = draft.shape;
  const std::string name = cutAt(option, '=').first;
  const std::string value = cutAt(option, '=').second;
  const auto entry = cutAt(value, '=');
  const std::map<std::string, std::function<void()>> options{
      {"kind", [&] { shape.controllerKind = value; }},
      {"controller", [&] { shape.controllerUid = value; }},
      {"of", [&] { joinDeployment(draft, value); }},
      {"controllerName", [&] { shape.controllerName = value; }},
      {"claim", [&] { claim(stage, draft, value); }},
      {"bare", [&] { shape.controllerKind = shape.controllerUid = ""; }},
      {"uid", [&] { pod.uid = value; }},
      {"grace", [&] { shape.gracePeriod = duration(value); }},
      {"age", [&] { pod.startedAt = pod.createdAt = stage.now.wall - duration(value); }},
      {"cpu", [&] { shape.requests.cpu = model::parseQuantity(value)->milli; }},
      {"label", [&] { draft.labels.set(entry.first, entry.second); }},
      {"annotation", [&] { draft.annotations.set(entry.first, entry.second); }},
      {"emptyDir", [&] { shape.emptyDirs.push_back(value); }},
      {"memoryDir", [&] { shape.memoryDirs.push_back(shape.emptyDirs.emplace_back(value)); }},
      {"unreadable", [&] { shape.unreadable = value; }},
      {"unready", [&] { pod.ready = false; }},
      {"nodeCritical", [&] { shape.priority = 2'000'001'000; }},
      {"selects", [&] { shape.constraints.nodeSelector.set(entry.first, entry.second); }},
      {"apart",
       [&] {
         shape.constraints.antiAffinity.push_back({value, ofSameApp(draft), {shape.ns}});
       }},
      {"spread",
       [&] {
         shape.constraints.spread.push_back({value, ofSameApp(draft)});
       }},
      {"hostPort", [&] { shape.constraints.hostPorts.push_back({std::stoi(value)}); }},
      {"gang",
       [&] {
         draft.labels.set("jobset.sigs.k8s.io/jobset-uid", value);
         shape.controllerKind = "Job";
         shape.controllerName = value;
       }},
      {"group", [&] { joinService(draft, value); }},
      {"priority", [&] { shape.priority = std::stoi(value); }},
      {"mirror", [&] { shape.mirror = true; }},
      {"critical", [&] { shape.priority = 2'000'000'000; }},
      {"tolerates", [&] { shape.tolerations.push_back({.anyValue = true}); }},
      {"terminating", [&] { pod.deleteBy = stage.now.wall + duration(value); }},
      {"finished", [&] { pod.phase = model::PodPhase::Succeeded; }},
      {"pinned", [&] { pin(stage, draft); }},
      {"slow", [&] { stage.slowPods.insert(shape.ns + '/' + pod.name); }}};
  options.at(name)();
}

void putPod(Stage& stage, const std::string& key, const Words& words) {
  const auto [ns, name] = cutAt(key, '/');
  const bool bound = words.at(2) != "-";
  PodDraft draft{
      .pod = {.name = name,
              .uid = key,
              .node = bound ? words[2] : "",
              .createdAt = stage.now.wall,
              .startedAt = stage.now.wall,
              .phase = bound ? model::PodPhase::Running : model::PodPhase::Pending,
              .ready = bound},
      .shape = {.ns = ns, .controllerKind = "ReplicaSet", .controllerUid = "of " + key, .controllerName = name}};
  for (std::size_t index = 3; index < words.size(); ++index) readPodOption(stage, draft, words[index]);
  draft.pod.shape = model::Shared(draft.shape);
  draft.pod.labels = model::Shared(draft.labels);
  draft.pod.annotations = model::Shared(draft.annotations);
  // As a watch shows it.
  model::Pod starting = draft.pod;
  starting.phase = model::PodPhase::Pending;
  stage.putPod(starting);
  stage.putPod(draft.pod);
}

void putNamespace(Stage& stage, const Words& words) {
  model::Namespace& ns = stage.namespaces[words.at(1)];
  ns.name = words[1];
  for (std::size_t index = 2; index < words.size(); ++index) {
    const auto [key, value] = cutAt(words[index], '=');
    ns.annotations.set("draino/" + key, value);
  }
  stage.engine->put(ns);
}

void putBudgets(Stage& stage, const Words& words) {
  for (const std::string& key : expand(words.at(1))) {
    const auto [ns, name] = cutAt(key, '/');
    model::Pdb budget{ns, name, "", *model::parseSelector(words.at(2)), std::stoi(words.at(3))};
    budget.alwaysAllowUnhealthy = words.back() == "AlwaysAllow";
    if (words.back() == "forever") budget.desiredHealthy = budget.expectedPods = 1;
    if (words.size() > 4 && words[4] == "failed") budget.syncError = joinFrom(words, 5);
    stage.putBudget(std::move(budget));
  }
}

std::string planOf(const Stage& stage, const std::string& node) {
  const drain::DrainPlan plan = stage.engine->planDrain(node, {}).value();
  std::string text = plan.refusedByBudget ? "refused" : "completes";
  for (const drain::PodReport& pod : plan.pods) text += fmt::format("; {} ({})", pod.name, pod.reason);
  return text;
}

std::string tenantView(const Stage& stage, const std::string& ns, const std::string& name) {
  for (const drain::PolicyReport& policy : stage.engine->tenantReport(ns).policies) {
    const auto node = std::ranges::find(policy.nodes, name, &drain::NodeReport::name);
    if (node != policy.nodes.end()) return fmt::format("{}: {}", node->stateName(), node->describe(ns));
  }
  return "nothing";
}

bool runCheck(Stage& stage, const Words& words) {
  if (words[0] == "says") {
    for (const std::string& node : expand(words.at(1))) {
      expectText(stage.engine->nodeReport(node).value().describe(), joinFrom(words, 2));
    }
  } else if (words[0] == "tells") {
    expectText(tenantView(stage, words.at(1), words.at(2)), joinFrom(words, 3));
  } else if (words[0] == "recycling") {
    expectText(stage.engine->tenantReport(words.at(1)).policies.at(0).recycling, joinFrom(words, 2));
  } else if (words[0] == "plans") {
    expectText(planOf(stage, words.at(1)), joinFrom(words, 2));
  } else if (words[0] == "counts") {
    const drain::PolicyReport policy = stage.engine->tenantReport(words.at(1)).policies.at(0);
    expectText(fmt::format("{} selected, {} outside", policy.selectedNodes, policy.outsideGrant), joinFrom(words, 2));
  } else if (words[0] == "noticed") {
    const std::string notices = joinFrom(std::exchange(stage.notices, {}), 0);
    if (notices != joinFrom(words, 1)) throw std::runtime_error("the notices are: " + notices);
  } else {
    return false;
  }
  return true;
}

void runOnEach(Stage& stage, const Words& words) {
  const std::string& verb = words[0];
  static const std::set<std::string> nodeVerbs{"node", "joins", "condition", "taint", "mark", "cordon", "uncordon"};
  for (const std::string& name : expand(words.at(1))) {
    if (nodeVerbs.contains(verb)) {
      changeNode(stage, name, words);
    } else if (verb == "delete") {
      stage.engine->remove(stage.nodes.at(name));
      stage.nodes.erase(name);
    } else if (verb == "heartbeat") {
      stage.leases[name] = {name, model::formatPreciseTimestamp(stage.now.wall)};
      if (words.back() != "unseen") stage.engine->put(stage.leases[name]);
    } else if (verb == "pod") {
      putPod(stage, name, words);
    } else if (verb == "gone") {
      stage.removePod(name);
    } else {
      throw std::runtime_error("no such command");
    }
  }
}

}  // namespace

void runCommand(Stage& stage, const std::string& line) {
  const std::vector<std::string_view> parts = model::split(line, ' ');
  const Words words(parts.begin(), parts.end());
  const std::string& verb = words.at(0);
  if (runCheck(stage, words) || runOwnerCheck(stage, words) || runMaintenanceCheck(stage, words) ||
      runRollCheck(stage, words))
    return;
  // Nothing but the engine's own alarm may wake it.
  if (verb == "wait") return stage.wait(duration(words.at(1)));
  if (verb == "flags" || verb == "restart") {
    stage.flags.insert(stage.flags.end(), words.begin() + 1, words.end());
    stage.restart();
  } else if (verb == "namespace") {
    putNamespace(stage, words);
  } else if (verb == "policy") {
    stage.policies[words.at(1)] = joinFrom(words, 2);
    stage.loadPolicy(words[1]);
  } else if (verb == "budget") {
    putBudgets(stage, words);
  } else if (verb == "refuse") {
    stage.refusals[words.at(1)] = joinFrom(words, 2);
  } else if (verb == "claims") {
    using enum model::SupportingKind;
    if (words.at(1) == "unreadable") stage.engine->markUnavailable(VolumeClaim);
    if (words.at(1) == "readable") stage.engine->replace(VolumeClaim, stage.claims());
  } else if (verb == "restore") {
    stage.restore();
  } else if (verb == "heartbeats") {
    stage.engine->setHeartbeatsLive(words.at(1) == "live");
  } else if (verb == "reply") {
    stage.nextReply = words.at(1);
  } else if (verb == "step") {
    stage.step();
  } else if (verb == "snapshot") {
    stage.snapshot();
  } else if (verb == "hold") {
    stage.held.insert(words.at(1));
  } else if (verb == "release") {
    stage.release(words.at(1));
  } else if (!runOwnerCommand(stage, words) && !runMaintenanceCommand(stage, words) && !runRollCommand(stage, words)) {
    runOnEach(stage, words);
  }
  stage.settle();
}

}  // namespace draino::scenarios
