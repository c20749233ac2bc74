#include "survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/kube/supporting.hpp"

namespace draino::cli {
namespace {

model::Error lacking(const Survey& survey, std::string_view kinds) {
  return {fmt::format("{} has no {}, on which the answer depends; make a whole snapshot with: {}", survey.snapshotName,
                      kinds, snapshotCommand())};
}

template <class T>
std::optional<model::Error> readAll(Source& source, std::vector<T>& target, const kube::Scope& scope = {}) {
  auto listed = source.list<T>(scope);
  target = std::move(listed.items);
  if (listed.error.empty()) return std::nullopt;
  const char* advice = listed.status == 403 ? "; this takes the right to list it in the whole cluster" : "";
  return model::Error{listed.error + advice};
}

std::optional<model::Error> readConfigMaps(Source& source, const std::string& name, ConfigMaps& target) {
  target.clear();
  if (name.empty()) return std::nullopt;
  std::vector<model::ConfigMap> all;
  if (auto fault = readAll(source, all, {.name = name})) return fault;
  for (model::ConfigMap& configMap : all) {
    if (configMap.name == name) target[configMap.ns] = configMap;
  }
  return std::nullopt;
}

/// The ConfigMaps name the Lease, whose flags may in turn give the ConfigMaps another name.
std::optional<model::Error> readTenancy(const Invocation& call, Source& source, Survey& survey) {
  plan::Scene& scene = survey.scene;
  if (auto fault = readConfigMaps(source, call.settings.configName, scene.configMaps)) return fault;
  auto service = findService(call, source, scene.configMaps);
  if (!service) return service.error();
  survey.service = std::move(*service);
  survey.notes = survey.service.notes;
  scene.settings = survey.service.settings;
  scene.handover = survey.service.handover;
  if (scene.settings.configName != call.settings.configName) {
    if (auto fault = readConfigMaps(source, scene.settings.configName, scene.configMaps)) return fault;
  }
  scene.foreignTenants = findForeignTenants(source, scene.configMaps, scene.settings, scene.time);
  if (!scene.foreignTenants.empty()) {
    survey.notes.push_back(fmt::format("left out, as another installation serves them: {}; -n picks a tenant's",
                                       fmt::join(scene.foreignTenants, ", ")));
  }
  return readAll(source, scene.namespaces);
}

std::optional<model::Error> readSupporting(Source& source, Survey& survey) {
  const bool snapshot = !survey.snapshotName.empty();
  for (const model::SupportingApi& api : model::supportingApis) {
    auto listed = source.list<model::Supporting>({}, kube::supportingKind(api.kind));
    if (snapshot && !listed.error.empty()) return model::Error{listed.error};
    // A kind that was left out of a snapshot looks just like one that the cluster has none of.
    if (snapshot && listed.items.empty()) {
      listed.error = fmt::format("{} has no {}; a whole snapshot comes from: {}", survey.snapshotName, api.resource,
                                 snapshotCommand());
    }
    if (listed.error.empty()) {
      survey.scene.supporting[api.kind] = std::move(listed.items);
    } else {
      survey.missingKinds[api.kind] = std::move(listed.error);
    }
  }
  for (const model::SupportingApi& api : model::deviceTaintRuleApis) {
    auto listed = source.list<model::Supporting>({}, kube::supportingKind(api));
    if (listed.status == 404) continue;
    survey.scene.supporting[api.kind] = std::move(listed.items);
    break;
  }
  return std::nullopt;
}

std::optional<model::Error> checkSnapshot(Source& source, bool hasOwnPolicy, Survey& survey) {
  const plan::Scene& scene = survey.scene;
  if (scene.nodes.empty()) return lacking(survey, "Nodes");
  if (scene.pods.empty()) return lacking(survey, "Pods");
  if (auto fault = scene.configMaps.empty() ? std::nullopt : requireGrants(survey)) return fault;

  std::vector<std::string_view> absent;
  if (!scene.settings.configName.empty() && source.list<model::ConfigMap>().items.empty()) {
    if (!hasOwnPolicy && !scene.settings.platform) return lacking(survey, "ConfigMaps");
    absent.emplace_back("ConfigMaps");
  }
  if (scene.namespaces.empty()) absent.emplace_back("Namespaces");
  if (scene.budgets.empty()) absent.emplace_back("PodDisruptionBudgets");
  const auto elsewhere = [&](const model::Pod& pod) { return pod.ns() != scene.pods.front().ns(); };
  if (scene.namespaces.size() > 1 && std::ranges::none_of(scene.pods, elsewhere)) {
    absent.emplace_back("Pods outside one namespace");
  }
  if (!absent.empty()) {
    survey.notes.push_back(fmt::format("{} has no {}; if the cluster has some, make a whole snapshot with: {}",
                                       survey.snapshotName, fmt::join(absent, " and no "), snapshotCommand()));
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> Survey::notesOn(const plan::Forecast& forecast) const {
  std::vector<std::string> all = notes;
  for (const model::SupportingKind kind : forecast.missedKinds) {
    all.push_back(fmt::format("a pod's fit depends on {} objects: {}", model::apiOf(kind).name, missingKinds.at(kind)));
  }
  all.insert(all.end(), forecast.caveats.begin(), forecast.caveats.end());
  return all;
}

std::optional<model::Error> requireGrants(const Survey& survey) {
  if (survey.snapshotName.empty() || !survey.scene.namespaces.empty()) return std::nullopt;
  return lacking(survey, "Namespaces");
}

model::Result<Survey> takeSurvey(const Invocation& call, Source& source, bool hasOwnPolicy) {
  Survey survey{.snapshotName = source.snapshotName()};
  plan::Scene& scene = survey.scene;
  scene.time = std::chrono::ceil<model::Duration>(std::chrono::system_clock::now());
  std::optional<model::Error> fault = readAll(source, scene.nodes);
  if (!fault) fault = readTenancy(call, source, survey);
  if (!fault) fault = readAll(source, scene.pods);
  if (!fault) fault = readAll(source, scene.budgets);
  if (!fault) fault = readSupporting(source, survey);
  if (!fault && !survey.snapshotName.empty()) fault = checkSnapshot(source, hasOwnPolicy, survey);
  if (fault) return *fault;
  return survey;
}

}  // namespace draino::cli
