#include "owner_commands.hpp"

#include "draino/plan/audit.hpp"

#include "draino/model/names.hpp"

namespace draino::scenarios {
namespace {

void putDeployment(Stage& stage, const Words& words) {
  const auto [ns, name] = cutAt(words.at(1), '/');
  model::Deployment deployment{.ns = ns, .name = name, .uid = name};
  for (std::size_t index = 2; index < words.size(); ++index) {
    const auto [option, value] = cutAt(words[index], '=');
    if (option == "replicas") deployment.replicas = std::stoi(value);
    if (option == "maxSurge") deployment.maxSurge = std::stoi(value);
    if (option == "maxUnavailable") deployment.maxUnavailable = std::stoi(value);
    if (option == "minReady") deployment.minReady = duration(value);
    deployment.recreates |= option == "Recreate";
    deployment.rollingOut |= option == "rolling";
  }
  if (words.back() == "gone") {
    stage.deployments.erase(words[1]);
    stage.engine->remove(deployment);
  } else {
    stage.engine->put(stage.deployments[words[1]] = deployment);
  }
}

void changePod(Stage& stage, const Words& words) {
  model::Pod pod = stage.pods.at(words.at(1));
  model::Labels annotations = *pod.annotations.kept();
  if (words[0] == "answer") {
    annotations.set(std::string(model::names::kEvictionReady), *annotations.find(model::names::kEvictionRequested));
  } else if (words[0] == "annotate") {
    const auto [key, value] = cutAt(words.at(2), '=');
    value == "-" ? annotations.erase(key) : annotations.set(key, value);
  } else {
    pod.ready = words[0] == "ready";
    pod.readySince = stage.now.wall;
  }
  pod.annotations = model::Shared(std::move(annotations));
  stage.putPod(std::move(pod));
}

std::string auditOf(const Stage& stage) {
  const plan::Audit audit = plan::audit(stage.inputs(), {}, "");
  std::string text = fmt::format("{} stay. ", audit.nodes - audit.drainable);
  for (const plan::AuditFinding& each : audit.findings) text += fmt::format("{}: {}. ", each.workload, each.cause);
  for (const drain::Outage& each : audit.outages) text += fmt::format("Outage of {}: {}. ", each.workload, each.cause);
  for (const plan::Suggested& each : audit.suggestion) text += fmt::format("Set {} in {}. ", each.setting, each.where);
  return text + joinFrom(audit.notes, 0);
}

}  // namespace

bool runOwnerCommand(Stage& stage, const Words& words) {
  const std::string& verb = words.at(0);
  if (verb == "deployment") {
    putDeployment(stage, words);
  } else if (verb == "deployments") {
    using enum drain::Access;
    stage.engine->setAccess(drain::SurgeKind::Deployments,
                            words.at(1) == "live" ? Current : (words[1] == "stale" ? Stale : Forbidden));
  } else if (verb == "quota") {
    stage.engine->put(stage.quotas[words.at(1)] = {words[1], "pods", {{"pods", std::stoi(words.at(2))}}});
  } else if (verb == "service") {
    stage.engine->put(stage.services.emplace_back(model::Service{words.at(1), "by-hash", "hash"}));
  } else if (verb == "answer" || verb == "annotate" || verb == "ready" || verb == "unready") {
    changePod(stage, words);
  } else if (verb == "patches") {
    stage.podPatchRefusal = joinFrom(words, 1);
  } else if (verb == "attached") {
    stage.engine->put(stage.supporting.emplace_back(model::Supporting{
        "", words.at(1) + "-attachment", model::VolumeAttachment{.node = words.at(2), .volume = words[1]}}));
  } else if (verb == "detached") {
    const auto found = std::ranges::find(stage.supporting, words.at(1) + "-attachment", &model::Supporting::name);
    stage.engine->remove(*found);
    stage.supporting.erase(found);
  } else {
    return false;
  }
  return true;
}

bool runOwnerCheck(const Stage& stage, const Words& words) {
  if (words.at(0) == "audits") {
    expectText(auditOf(stage), joinFrom(words, 1));
    return true;
  }
  if (words.at(0) != "owns" && words[0] != "warns") return false;
  const drain::TenantReport report = stage.engine->tenantReport(words.at(1));
  std::string text = words[0] == "warns" ? joinFrom(report.problems, 0) : "";
  for (const drain::OwnedPod& pod : words[0] == "owns" ? report.pods : std::vector<drain::OwnedPod>()) {
    text += fmt::format("{} on {}: {}, {}. ", pod.name, pod.node, drain::toString(pod.action), pod.reason);
  }
  if (words[0] == "owns") text += fmt::format("{} more", report.morePods);
  expectText(text, joinFrom(words, 2));
  return true;
}

}  // namespace draino::scenarios
