#include "tenants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "draino/drain/tenant.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/names.hpp"
#include "draino/status/installation.hpp"
#include "draino/status/stored.hpp"

namespace draino::controller {
namespace {

// However often a tenant edits, it gets only so much of the loop and of the API server. A lone edit does not wait.
constexpr model::Duration kLeastReadGap = std::chrono::milliseconds(250);
constexpr int kReadCostFactor = 50;
constexpr model::Duration kLeastWriteGap = std::chrono::milliseconds(250);
constexpr int kMostWriteDoublings = 7;
// A tenant is restless past five edits in a row, or one every half minute.
constexpr model::Duration kCalmPerEdit = std::chrono::seconds(30);
constexpr model::Duration kRestlessFrom = 5 * kCalmPerEdit;
constexpr model::Duration kRestlessWriteRetry = std::chrono::seconds(1);
// The first list is read with no rests, but the loop's other work gets a turn this often.
constexpr model::Duration kFirstListSlice = std::chrono::milliseconds(50);
// To compare a text's size with the time that its tenant's last one took.
constexpr std::size_t kBytesReadPerMillisecond = 2048;

std::string_view annotation(const model::ConfigMap& configMap, std::string_view key) {
  const std::string* found = configMap.annotations.find(key);
  return found == nullptr ? std::string_view() : *found;
}

/// More than one, since the first is often only the effect of a misspelt key further down.
std::string firstErrors(const status::Findings& errors) {
  const std::size_t shown = std::min<std::size_t>(errors.first.size(), 3);
  const std::string text = fmt::format("{}", fmt::join(std::span(errors.first).first(shown), " | "));
  return errors.count > shown ? fmt::format("{} | and {} more", text, errors.count - shown) : text;
}

kube::Event verdictEvent(const kube::Subject& subject, const status::Verdict& verdict, const status::Tenant& view,
                         bool hasPolicy) {
  if (view.accepted) return {subject, "ConfigAccepted", "the policy is accepted; draino/status has the details"};
  if (verdict.accepted()) return {subject, "ConfigRejected", "no action runs: " + view.errors.front(), true};
  const char* inForce = hasPolicy ? "the last accepted policy stays in force" : "no policy is in force";
  return {subject, "ConfigRejected", fmt::format("{}: {}", inForce, firstErrors(verdict.errors)), true};
}

std::string digestOfText(const policy::ConfigText& text) {
  std::string parts = text.refusal ? text.refusal->text() : "";
  for (const auto& [key, value] : text.data) parts += model::digestOf(key) + model::digestOf(value);
  return model::digestOf(parts);
}

std::size_t bytesOf(const policy::ConfigText& text) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : text.data) bytes += key.size() + value.size();
  return bytes;
}

kube::Installation ownInstallation(const policy::Settings& settings) {
  return {settings.ownNamespace, settings.installation};
}

bool hasWorkLeft(const status::Policy& policy) {
  return (policy.roll && policy.roll->left() > 0) || (policy.plannedWork && policy.plannedWork->left() > 0);
}

std::vector<std::string> nodesOf(const status::Tenant& view) {
  std::vector<std::string> names;
  for (const status::Policy& policy : view.policies) {
    for (const status::Node& node : policy.nodes) names.push_back(node.name);
    for (const auto* work : {&policy.roll, &policy.plannedWork}) {
      if (*work) names.insert(names.end(), (*work)->next.begin(), (*work)->next.end());
    }
  }
  for (const status::Node& node : view.requests) names.push_back(node.name);
  return names;
}

}  // namespace

void Tenants::replace(std::vector<model::ConfigMap> configMaps) {
  std::set<std::string> gone;
  for (const auto& [ns, tenant] : tenants_) gone.insert(ns);
  for (const model::ConfigMap& configMap : configMaps) gone.erase(configMap.ns);
  for (const std::string& ns : gone) remove(ns);
  for (model::ConfigMap& configMap : configMaps) {
    // A standby may have missed both the pause that the leader put back and the resume.
    if (const auto known = tenants_.find(configMap.ns); !leading_ && known != tenants_.end())
      known->second.lostRollControl &= !configMap.annotations.has(model::names::kStatus);
    take(configMap);
    Tenant& tenant = tenants_.at(configMap.ns);
    // A restore of etcd can bring back the very version that was written over.
    tenant.writtenOver.clear();
    if (!listed_) unreadOfFirstList_.insert(tenant.ns);
    configMap = {};
  }
  listed_ = true;
  readDue();
}

void Tenants::put(model::ConfigMap configMap) {
  take(std::exchange(configMap, {}));
  readDue();
}

void Tenants::take(const model::ConfigMap& configMap) {
  const std::string& ns = configMap.ns;
  if (const auto known = tenants_.find(ns); known != tenants_.end() && known->second.uid != configMap.uid) remove(ns);
  const auto [entry, added] = tenants_.try_emplace(ns, Tenant{.ns = ns, .uid = configMap.uid});
  Tenant& tenant = entry->second;
  if (added) context_.telemetry.tenantPresent(ns, true);
  if (added) context_.tell().recallRolls(ns, status::rollsOf(configMap));
  if (const auto earlier = resting_.extract(ns)) tenant.pace = earlier.mapped();
  if (std::optional<model::RollControl> pauses = removedPauses_.take(ns, context_.now())) {
    tenant.rollControl = std::move(pauses);
    tenant.lostRollControl = true;
  }
  tenant.resourceVersion = configMap.resourceVersion;

  const bool editedBefore = std::exchange(tenant.editedByTenant, false);
  const bool newText = takeText(tenant, configMap);
  const bool newFallback = takeLastAccepted(tenant, configMap);
  const bool newWriter = takeStatus(tenant, configMap);
  const bool newControl = takeRollControl(tenant, configMap);
  // A standby sees the leader's writes as a stranger's.
  if (newText || newWriter || newControl || (tenant.editedByTenant && leading_)) {
    const model::Instant now = context_.now();
    tenant.pace.calmAt = std::min(std::max(tenant.pace.calmAt, now), now + kRestlessFrom) + kCalmPerEdit;
  }
  tenant.editedByTenant |= editedBefore;
  if (newText || newFallback || newWriter || newControl) scheduleRead(tenant);
  questions_.take(configMap);
  questions_.setAnswerable(ns, !tenant.unread && !tenant.foreign(), !tenant.verdict.accepted());
  writes_.hasten(ns, tenant.nextWrite);
  context_.tell();
}

bool Tenants::takeText(Tenant& tenant, const model::ConfigMap& configMap) {
  policy::ConfigText text = policy::findConfigText(configMap.data);
  const std::string digest = digestOfText(text);
  if (std::exchange(tenant.seen.text, digest) == digest) return false;
  tenant.edit = std::move(text);
  tenant.editedByTenant = true;
  return true;
}

bool Tenants::takeLastAccepted(Tenant& tenant, const model::ConfigMap& configMap) {
  const std::string* text = configMap.annotations.find(model::names::kLastAccepted);
  const std::string digest = text == nullptr ? "" : model::digestOf(*text);
  const bool inForce = text != nullptr && *text == tenant.acceptedText;
  if (std::exchange(tenant.seen.lastAccepted, digest) != digest && !inForce) tenant.editedByTenant = true;
  tenant.fallback.reset();
  // Once the leader has a text in force, a tenant's edit of the annotation does not replace it.
  if (text == nullptr || inForce || tenant.acceptedAsLeader) return false;
  if (!tenant.edit && tenant.verdict.accepted()) return false;
  // No longer one was ever accepted, and the empty text is refused alike.
  tenant.fallback = text->size() <= policy::kMaxTextBytes ? *text : "";
  return true;
}

bool Tenants::takeStatus(Tenant& tenant, const model::ConfigMap& configMap) const {
  const std::string_view status = annotation(configMap, model::names::kStatus);
  const std::string digest = status::digestOfContent(status);
  if (std::exchange(tenant.seen.status, digest) == digest) return false;
  tenant.seen.verdict = status::digestOfVerdict(status);
  const bool own = digest == tenant.sentStatus;
  tenant.editedByTenant |= !own;
  auto statusWriter = own ? std::nullopt : status::installationNamedBy(configMap);
  if (statusWriter == ownInstallation(context_.settings)) statusWriter.reset();
  return std::exchange(tenant.statusWriter, statusWriter) != statusWriter;
}

// `kubectl replace` drops every annotation, the status too. That is no word to end a pause, and nor is a status
// that was already on its way and lands just after.
bool Tenants::takeRollControl(Tenant& tenant, const model::ConfigMap& configMap) {
  const bool hasStatus = configMap.annotations.has(model::names::kStatus);
  const bool hadStatus = std::exchange(tenant.seen.anyStatus, hasStatus);
  tenant.lostRollControl = !configMap.rollControl && (tenant.lostRollControl || (hadStatus && !hasStatus)) &&
                           tenant.rollControl && tenant.rollControl->error.empty();
  return !tenant.lostRollControl && std::exchange(tenant.rollControl, configMap.rollControl) != configMap.rollControl;
}

void Tenants::remove(const std::string& ns) {
  const auto removed = tenants_.extract(ns);
  if (!removed) return;
  const Tenant& tenant = removed.mapped();
  std::erase_if(resting_, [now = context_.now()](const auto& entry) {
    return std::max(entry.second.nextRead, entry.second.calmAt) <= now;
  });
  resting_[ns] = tenant.pace;
  if (tenant.rollControl) removedPauses_.keep(ns, *tenant.rollControl, context_.now());
  reads_.cancel(ns);
  turns_.cancel(ns);
  writes_.cancel(ns);
  questions_.remove(ns);
  if (tenant.everRead) {
    context_.tell().setPolicies(ns, {}, false);
    context_.tell().setWorkloads(ns, std::nullopt, false);
    context_.tell().setRollControl(ns, std::nullopt);
    context_.tell().recallRolls(ns, {});
  }
  context_.telemetry.tenantPresent(ns, false);
  if (mayLog(tenant.pace)) context_.telemetry.log(Level::Info, "config removed", {{"tenant", ns}});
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
  reads_.hasten(tenant.ns, tenant.pace.nextRead);
}

std::optional<model::Instant> Tenants::nextRead() const {
  if (!firstListRead()) return context_.now();
  const auto ready = reads_.nextDue();
  const auto turn = turns_.nextDue();
  return ready && (!turn || *ready < *turn) ? ready : turn;
}

void Tenants::readDue() {
  const model::Instant started = context_.now();
  while (!firstListRead()) {
    if (context_.now() >= started + kFirstListSlice) return;
    const auto found = tenants_.find(unreadOfFirstList_.extract(unreadOfFirstList_.begin()).value());
    if (found != tenants_.end()) read(found->second);
  }
  while (const auto ns = reads_.popDue(started)) {
    const Tenant& tenant = tenants_.at(*ns);
    const auto byTime = static_cast<std::size_t>(tenant.pace.lastRead.count() + 1) * kBytesReadPerMillisecond;
    turns_.push(*ns, std::max(byTime, tenant.edit ? bytesOf(*tenant.edit) : 0));
  }
  while (const auto ns = turns_.popDue(context_.now())) {
    Tenant& tenant = tenants_.at(*ns);
    read(tenant);
    turns_.restAfter(tenant.pace.lastRead, context_.now());
  }
}

void Tenants::read(Tenant& tenant) {
  const model::Instant started = context_.now();
  drain::TenantConfig config = parse(tenant);
  tenant.acceptedAsLeader |= leading_ && tenant.verdict.accepted();
  tenant.other = tenant.statusWriter ? track(*tenant.statusWriter, !isRestless(tenant.pace)) : nullptr;
  if (mayLog(tenant.pace)) logVerdict(tenant, config.policies.size());
  context_.tell().setPolicies(tenant.ns, std::move(config.policies), tenant.foreign());
  context_.tell().setWorkloads(tenant.ns, std::move(config.workloads), tenant.foreign());
  context_.tell().setRollControl(tenant.ns, drain::rollControlOf(tenant.rollControl, tenant.lacksTrigger));
  tenant.unread = false;
  tenant.everRead = true;
  questions_.setAnswerable(tenant.ns, !tenant.foreign(), !tenant.verdict.accepted());
  reads_.cancel(tenant.ns);
  tenant.pace.lastRead = context_.now() - started;
  tenant.pace.nextRead = context_.now() + std::max(kLeastReadGap, kReadCostFactor * tenant.pace.lastRead);
}

drain::TenantConfig Tenants::parse(Tenant& tenant) const {
  std::optional<policy::ConfigText> edit = std::exchange(tenant.edit, std::nullopt);
  const std::optional<std::string> fallback = std::exchange(tenant.fallback, std::nullopt);
  // Without data, the policies are those of the last accepted text.
  model::ConfigMap configMap{.ns = tenant.ns};
  if (edit) configMap.data = std::move(edit->data);
  drain::TenantConfig config =
      drain::readTenant(configMap, fallback ? fallback : tenant.acceptedText, context_.settings);
  if (edit && edit->refusal) config.errors = {*edit->refusal};
  if (edit) tenant.verdict = {status::Findings::of(config.errors), status::Findings::of(config.warnings)};
  if (edit) tenant.lacksTrigger = config.lacksTrigger();
  tenant.acceptedText = std::move(config.acceptedText);
  return config;
}

void Tenants::logVerdict(const Tenant& tenant, std::size_t policies) {
  Telemetry& telemetry = context_.telemetry;
  if (tenant.foreign()) {
    telemetry.log(Level::Warning, "config is left to another installation while its Lease is live",
                  {{"tenant", tenant.ns}, {"installation", tenant.statusWriter->ns + '/' + tenant.statusWriter->name}});
  } else if (tenant.verdict.accepted()) {
    telemetry.log(Level::Info, "config accepted", {{"tenant", tenant.ns}, {"policies", std::to_string(policies)}});
  } else {
    telemetry.log(Level::Warning, "config rejected",
                  {{"tenant", tenant.ns}, {"error", firstErrors(tenant.verdict.errors)}});
  }
}

std::shared_ptr<OtherInstallation> Tenants::track(const kube::Installation& installation, bool prompt) {
  for (const auto& [ns, tenant] : tenants_) {
    // One that has died may have come back, unless this is the very claim that it left behind.
    const bool applies = tenant.other && (tenant.other->live() || tenant.unread);
    if (applies && tenant.other->installation() == installation) return tenant.other;
  }
  return std::make_shared<OtherInstallation>(context_, installation, leaseReads_, prompt, [this, installation] {
    for (auto& [ns, tenant] : tenants_) {
      if (tenant.other && tenant.other->installation() == installation) scheduleRead(tenant);
    }
    context_.tell();
  });
}

bool Tenants::isRestless(const Pace& pace) const {
  return pace.calmAt > context_.now() + kRestlessFrom;
}

bool Tenants::mayLog(const Pace& pace) {
  return !isRestless(pace) || restlessLogs_.take(context_.now());
}

void Tenants::reportsChanged(const std::set<std::string>& namespaces) {
  for (const std::string& ns : namespaces) {
    if (const auto found = tenants_.find(ns); found != tenants_.end()) writes_.hasten(ns, found->second.nextWrite);
  }
}

void Tenants::writeDue() {
  while (const auto ns = writes_.popDue(context_.now())) write(tenants_.at(*ns));
  questions_.answerDue();
}

std::optional<model::Instant> Tenants::nextWrite() const {
  const auto status = writes_.nextDue();
  const auto answer = questions_.nextDue();
  return status && (!answer || *status < *answer) ? status : answer;
}

void Tenants::write(Tenant& tenant) {
  // The end of each of these schedules another try.
  if (tenant.unread || tenant.writing || tenant.foreign() || tenant.writtenOver == tenant.resourceVersion) return;
  status::Tenant view = status::buildForTenant(tenant.ns, tenant.verdict, context_.engine.tenantReport(tenant.ns));
  view.updatedAt = context_.loop.now().wall;
  // The end of work that is held moves with the clock, and may come to miss finishBy.
  if (std::ranges::any_of(view.policies, hasWorkLeft))
    writes_.hasten(tenant.ns, context_.now() + std::chrono::minutes(1));
  tenant.namesRefusedAction = tenant.verdict.accepted() && !view.accepted;
  const std::string status = status::encode(view, ownInstallation(context_.settings));
  const std::string digest = status::digestOfContent(status);
  const std::optional<std::string>& accepted = tenant.acceptedText;
  const bool newText = accepted && model::digestOf(*accepted) != tenant.seen.lastAccepted;
  const bool needed = newText || digest != tenant.seen.status || tenant.lostRollControl;
  if (needed && tenant.editedByTenant && isRestless(tenant.pace) && !restlessWrites_.take(context_.now())) {
    tenant.nextWrite = context_.now() + kRestlessWriteRetry;
    return writes_.schedule(tenant.ns, tenant.nextWrite);
  }
  tenant.editedByTenant = false;
  if (!needed) return;

  model::Labels annotations;
  if (digest != tenant.seen.status) annotations.set(std::string(model::names::kStatus), status);
  if (newText) annotations.set(std::string(model::names::kLastAccepted), *accepted);
  if (tenant.lostRollControl)
    annotations.set(std::string(model::names::kRollControl), kube::encodeRollControl(*tenant.rollControl));
  const kube::Subject subject{kube::Subject::Kind::ConfigMap, tenant.ns, context_.settings.configName, tenant.uid};
  std::optional<kube::Event> event;
  if (newText || status::digestOfVerdict(status) != tenant.seen.verdict) {
    event = verdictEvent(subject, tenant.verdict, view, accepted.has_value());
  }
  tenant.writing = true;
  tenant.sentStatus = digest;
  const auto done = [this, ns = tenant.ns, uid = tenant.uid, basis = tenant.resourceVersion,
                     event = std::move(event)](const model::Outcome& outcome) {
    if (event && outcome.kind == model::Outcome::Kind::Done) context_.writer.recordEvent(*event);
    written(ns, uid, basis, outcome);
  };
  // While the write waits its turn, a node may leave the tenant's grant.
  const auto stillTheirs = [&engine = context_.engine, ns = tenant.ns, named = nodesOf(view)] {
    return std::ranges::all_of(named, [&](const std::string& node) { return engine.isGranted(ns, node); });
  };
  context_.writer.annotateConfigMap(subject.ns, subject.name, subject.uid, annotations, lifetime_.guard(done),
                                    stillTheirs);
}

void Tenants::written(const std::string& ns, const std::string& uid, const std::string& basis,
                      const model::Outcome& outcome) {
  using Kind = model::Outcome::Kind;
  const auto found = tenants_.find(ns);
  if (found == tenants_.end() || found->second.uid != uid) return;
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
  for (const auto& [ns, tenant] : tenants_) verdicts[ns] = tenant.verdict.accepted() && !tenant.namesRefusedAction;
  return verdicts;
}

}  // namespace draino::controller
