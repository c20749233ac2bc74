#include "tenants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/model/names.hpp"
#include "status.hpp"

namespace draino::controller {
namespace {

// However often a tenant edits, it gets only so much of the loop and of the API server. A lone edit does not wait.
constexpr model::Duration kLeastReadGap = std::chrono::milliseconds(250);
constexpr int kReadCostFactor = 50;
constexpr model::Duration kLeastWriteGap = std::chrono::milliseconds(250);
constexpr int kMostWriteDoublings = 7;

std::string_view annotation(const model::ConfigMap& configMap, std::string_view key) {
  const std::string* found = configMap.annotations.find(key);
  return found == nullptr ? std::string_view() : *found;
}

/// More than one, since the first is often only the effect of a misspelt key further down.
std::string firstErrors(const std::vector<policy::Diagnostic>& errors) {
  constexpr std::size_t kMostErrors = 3;
  std::string text = errors.front().text();
  for (std::size_t index = 1; index < std::min(errors.size(), kMostErrors); ++index)
    text += " | " + errors[index].text();
  return errors.size() > kMostErrors ? fmt::format("{} | and {} more", text, errors.size() - kMostErrors) : text;
}

kube::Event verdictEvent(const model::ConfigMap& configMap, const drain::TenantConfig& config) {
  const kube::Subject subject{kube::Subject::Kind::ConfigMap, configMap.ns, configMap.name, configMap.uid};
  if (config.errors.empty())
    return {subject, "ConfigAccepted", "the policy is accepted; draino/status has the details"};
  const char* inForce = config.acceptedText ? "the last accepted policy stays in force" : "no policy is in force";
  return {subject, "ConfigRejected", fmt::format("{}: {}", inForce, firstErrors(config.errors)), true};
}

std::set<std::string> nodesOf(const drain::TenantReport& report) {
  std::set<std::string> names;
  for (const drain::PolicyReport& policy : report.policies) {
    for (const drain::NodeReport& node : policy.nodes) names.insert(node.name);
  }
  return names;
}

}  // namespace

void Tenants::replace(std::vector<model::ConfigMap> configMaps) {
  std::set<std::string> gone;
  for (const auto& [ns, tenant] : tenants_) gone.insert(ns);
  for (const model::ConfigMap& configMap : configMaps) gone.erase(configMap.ns);
  for (const std::string& ns : gone) remove(ns);
  for (model::ConfigMap& configMap : configMaps) put(std::move(configMap));
}

void Tenants::put(model::ConfigMap configMap) {
  const std::string ns = configMap.ns;
  if (const auto known = tenants_.find(ns); known != tenants_.end() && known->second.configMap.uid != configMap.uid) {
    remove(ns);
  }
  const auto [entry, added] = tenants_.try_emplace(ns);
  Tenant& tenant = entry->second;
  if (added) context_.telemetry.tenantPresent(ns, true);
  if (const auto earlier = resting_.extract(ns)) tenant.nextRead = earlier.mapped();
  const bool fallbackChanged =
      !tenant.config.errors.empty() && !tenant.acceptedAsLeader &&
      annotation(configMap, model::names::kLastAccepted) != tenant.config.acceptedText.value_or("");
  const bool changed =
      added || fallbackChanged || configMap.data != tenant.configMap.data ||
      rivalOf(configMap) != (tenant.rival ? std::optional(tenant.rival->installation()) : std::nullopt);
  tenant.configMap = std::move(configMap);
  if (changed) scheduleRead(tenant);
  writes_.hasten(ns, tenant.nextWrite);
  context_.tell();
}

void Tenants::remove(const std::string& ns) {
  const auto removed = tenants_.extract(ns);
  if (!removed) return;
  std::erase_if(resting_, [&](const auto& entry) { return entry.second <= context_.now(); });
  resting_[ns] = removed.mapped().nextRead;
  reads_.cancel(ns);
  writes_.cancel(ns);
  if (removed.mapped().everRead) context_.tell().setPolicies(ns, {});
  context_.telemetry.tenantPresent(ns, false);
  context_.telemetry.log(Level::Info, "config removed", {{"tenant", ns}});
}

void Tenants::setLeading(bool leading) {
  leading_ = leading;
  for (auto& [ns, tenant] : tenants_) {
    tenant.acceptedAsLeader = false;
    writes_.hasten(ns, tenant.nextWrite);
  }
}

void Tenants::scheduleRead(Tenant& tenant) {
  tenant.unread = true;
  if (tenant.nextRead <= context_.now()) return read(tenant);
  reads_.hasten(tenant.configMap.ns, tenant.nextRead);
}

void Tenants::readDue() {
  while (const auto ns = reads_.popDue(context_.now())) read(tenants_.at(*ns));
}

void Tenants::read(Tenant& tenant) {
  const std::string& ns = tenant.configMap.ns;
  const model::Instant started = context_.now();
  const bool trustMemory = tenant.acceptedAsLeader || !tenant.configMap.annotations.has(model::names::kLastAccepted);
  tenant.config =
      drain::readTenant(tenant.configMap, trustMemory ? tenant.config.acceptedText : std::nullopt, context_.settings);
  // Once the leader has a text in force, a tenant's edit of the annotation does not replace it.
  tenant.acceptedAsLeader |= leading_ && tenant.config.errors.empty();
  const std::optional<kube::Installation> rival = rivalOf(tenant.configMap);
  tenant.rival = rival ? track(*rival) : nullptr;

  if (tenant.foreign()) {
    context_.telemetry.log(Level::Warning, "config is left to another installation while its Lease is live",
                           {{"tenant", ns}, {"installation", rival->ns + '/' + rival->name}});
  } else if (tenant.config.errors.empty()) {
    context_.telemetry.log(Level::Info, "config accepted",
                           {{"tenant", ns}, {"policies", std::to_string(tenant.config.policies.size())}});
  } else {
    context_.telemetry.log(Level::Warning, "config rejected",
                           {{"tenant", ns}, {"error", firstErrors(tenant.config.errors)}});
  }
  context_.tell().setPolicies(ns, std::exchange(tenant.config.policies, {}), tenant.foreign());
  tenant.unread = false;
  tenant.everRead = true;
  reads_.cancel(ns);
  tenant.nextRead = context_.now() + std::max(kLeastReadGap, kReadCostFactor * (context_.now() - started));
}

std::optional<kube::Installation> Tenants::rivalOf(const model::ConfigMap& configMap) const {
  const std::string_view status = annotation(configMap, model::names::kStatus);
  auto named = status.empty() ? std::nullopt : kube::installationOf(status);
  const kube::Installation self{context_.settings.ownNamespace, context_.settings.installation};
  const auto isName = [](const std::string& text) {
    return text.size() <= 253 && !text.starts_with('.') &&
           text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos;
  };
  return named && *named != self && isName(named->ns) && isName(named->name) ? named : std::nullopt;
}

std::shared_ptr<Rival> Tenants::track(const kube::Installation& installation) {
  for (const auto& [ns, tenant] : tenants_) {
    // One that has died may have come back, unless this is the very claim that it left behind.
    const bool applies = tenant.rival && (tenant.rival->live() || tenant.unread);
    if (applies && tenant.rival->installation() == installation) return tenant.rival;
  }
  return std::make_shared<Rival>(context_, installation, [this, installation] {
    for (auto& [ns, tenant] : tenants_) {
      if (tenant.rival && tenant.rival->installation() == installation) scheduleRead(tenant);
    }
  });
}

void Tenants::reportsChanged(const std::set<std::string>& namespaces) {
  for (const std::string& ns : namespaces) {
    if (const auto found = tenants_.find(ns); found != tenants_.end()) writes_.hasten(ns, found->second.nextWrite);
  }
}

void Tenants::writeDue() {
  while (const auto ns = writes_.popDue(context_.now())) write(tenants_.at(*ns));
}

void Tenants::write(Tenant& tenant) {
  const model::ConfigMap& configMap = tenant.configMap;
  // The end of each of these schedules another try.
  if (tenant.unread || tenant.writing || tenant.foreign() || tenant.writtenOver == configMap.resourceVersion) return;
  const drain::TenantReport report = context_.engine.tenantReport(configMap.ns);
  const std::string status = renderStatus(configMap.ns, tenant.config, report, context_.settings);
  const std::string_view storedStatus = annotation(configMap, model::names::kStatus);
  model::Labels annotations;
  if (status != storedStatus) annotations.set(std::string(model::names::kStatus), status);
  const std::optional<std::string>& accepted = tenant.config.acceptedText;
  const bool newText = accepted && *accepted != annotation(configMap, model::names::kLastAccepted);
  if (newText) annotations.set(std::string(model::names::kLastAccepted), *accepted);
  if (annotations.empty()) return;

  std::optional<kube::Event> event;
  if (newText || verdictOf(status) != verdictOf(storedStatus)) event = verdictEvent(configMap, tenant.config);
  tenant.writing = true;
  const auto done = [this, ns = configMap.ns, uid = configMap.uid, basis = configMap.resourceVersion,
                     event = std::move(event)](const model::Outcome& outcome) {
    if (event && outcome.kind == model::Outcome::Kind::Done) context_.writer.recordEvent(*event);
    written(ns, uid, basis, outcome);
  };
  // While the write waits its turn, a node may leave the tenant's grant.
  const auto stillTheirs = [&engine = context_.engine, ns = configMap.ns, named = nodesOf(report)] {
    return std::ranges::includes(nodesOf(engine.tenantReport(ns)), named);
  };
  context_.writer.annotateConfigMap(configMap.ns, configMap.name, configMap.uid, annotations, lifetime_.guard(done),
                                    stillTheirs);
}

void Tenants::written(const std::string& ns, const std::string& uid, const std::string& basis,
                      const model::Outcome& outcome) {
  using Kind = model::Outcome::Kind;
  const auto found = tenants_.find(ns);
  if (found == tenants_.end() || found->second.configMap.uid != uid) return;
  Tenant& tenant = found->second;
  tenant.writing = false;
  const bool changed = outcome.kind == Kind::Done && outcome.resourceVersion != basis;
  if (changed) tenant.writtenOver = basis;
  tenant.failedWrites = changed ? 0 : std::min(tenant.failedWrites + 1, kMostWriteDoublings);
  if (outcome.kind == Kind::Refused || outcome.kind == Kind::Unknown) {
    context_.faults.report("status", outcome.message, {{"tenant", ns}});
  }
  tenant.nextWrite = context_.now() + kLeastWriteGap * (1 << tenant.failedWrites);
  writes_.schedule(ns, tenant.nextWrite);
  context_.tell();
}

std::map<std::string, bool> Tenants::verdicts() const {
  std::map<std::string, bool> verdicts;
  for (const auto& [ns, tenant] : tenants_) verdicts[ns] = tenant.config.errors.empty();
  return verdicts;
}

}  // namespace draino::controller
