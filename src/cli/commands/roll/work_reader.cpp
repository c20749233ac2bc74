#include "commands/roll/work_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/ask.hpp"
#include "draino/model/text.hpp"
#include "draino/status/build.hpp"
#include "draino/status/stored.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

// Only a question shows a tenant that the service still runs.
constexpr auto kLongestWithoutQuestion = std::chrono::seconds(15);
constexpr model::Duration kPendingEditPoll = std::chrono::milliseconds(200);
constexpr int kMostFruitlessQuestions = 50;

const drain::RollReport* storedWorkOf(const status::Tenant& tenant, const std::string& policy) {
  const auto found = std::ranges::find(tenant.policies, policy, &status::Policy::id);
  if (found == tenant.policies.end()) return nullptr;
  return found->roll ? &*found->roll : found->plannedWork ? &*found->plannedWork : nullptr;
}

}  // namespace

WorkReader::WorkReader(const Invocation& call, Source& source, std::string name)
    : call_(call),
      source_(source),
      ns_(call.line.isOn("platform") ? "" : source.currentNamespace()),
      name_(std::move(name)),
      holder_{ns_, call.settings.configName} {}

model::Result<WorkReading> WorkReader::read(bool withTurns) {
  if (!asTenant_) {
    const auto data = readClusterData(call_, source_, ns_.empty());
    if (data) return workOut(*data, withTurns);
    asTenant_ = !ns_.empty() && mayAskService(call_, source_);
    if (!asTenant_) return data.error();
  }
  return askForWork(withTurns);
}

model::Result<WorkReading> WorkReader::workOut(const ClusterData& data, bool withTurns) {
  const plan::Inputs& inputs = data.inputs;
  if (std::string fault = source_.staleness(); !fault.empty()) return model::Error{std::move(fault)};
  if (inputs.foreignTenants.contains(ns_)) return model::Error{"another installation serves " + ns_};
  auto found = plan::findWork(inputs, ns_, name_, withTurns);
  if (!found) return found.error();
  WorkReading reading{.work = std::move(found->work),
                      .tenant = status::buildForTenant(ns_, {}, found->tenant),
                      .turns = std::move(found->turns)};
  holder_ = {ns_, ns_.empty() ? inputs.settings.ownNamespace : inputs.settings.configName};
  if (const auto own = inputs.configMaps.find(ns_); own != inputs.configMaps.end()) {
    reading.control = own->second.rollControl.value_or({});
  } else if (const auto home = std::ranges::find(inputs.namespaces, holder_.name, &model::Namespace::name);
             ns_.empty() && home != inputs.namespaces.end()) {
    reading.control = home->rollControl.value_or({});
  }
  const Service& service = data.service;
  if (data.snapshotName.empty() && !service.notes.empty()) {
    reading.tenant.warnings.insert(reading.tenant.warnings.end(), service.notes.begin(), service.notes.end());
  } else if (data.snapshotName.empty() && (!service.lease || !isHeld(*service.lease, inputs.time))) {
    reading.absence = "the service is not running: no replica holds the Lease " + service.leaseName;
  }
  return reading;
}

model::Result<model::ConfigMap> WorkReader::ownConfigMap() {
  auto found = source_.getConfigMap(holder_.name);
  if (!found) return model::Error{found.error().message + "; name your namespace with -n"};
  if (!*found) return noConfigMap(ns_, holder_.name);
  return std::move(**found);
}

model::Result<WorkReading> WorkReader::askForWork(bool withTurns) {
  for (int tries = 0; tries < kMostFruitlessQuestions; ++tries) {
    const auto before = ownConfigMap();
    if (!before) return before.error();
    auto answer =
        askService(call_, source_, {.id = newQuestionId(), .command = plan::Question::Command::Roll, .policy = name_});
    if (!answer) return answer.error();
    if (!answer->work) return model::Error{"the service's answer says nothing of planned work"};
    const auto after = ownConfigMap();
    if (!after) return after.error();
    if (answer->work->editPending || after->rollControl != before->rollControl) {
      source_.idle(kPendingEditPoll);
      continue;
    }
    askedAt_ = std::chrono::steady_clock::now();
    askedAbout_ = before->data;
    WorkReading reading{std::move(*answer->work), after->rollControl.value_or({}),
                        status::decode(*after).value_or(status::Tenant())};
    if (auto fault = withTurns ? askForTurns(reading) : std::nullopt) return *fault;
    return reading;
  }
  return model::Error{"the service has yet to take in the last change of the ConfigMap; try again"};
}

std::optional<model::Error> WorkReader::askForTurns(WorkReading& reading) {
  const std::string name = reading.work.policy.substr(reading.work.policy.find('/') + 1);
  plan::Question question{.command = plan::Question::Command::Turns, .policy = name};
  for (int fruitless = 0; fruitless < kMostFruitlessQuestions;) {
    question.id = newQuestionId();
    auto page = askService(call_, source_, question);
    if (!page) return page.error();
    if (!page->work || page->work->roll() != reading.work.roll())
      return model::Error{"the policy's roll has changed while it was being read; try again"};
    std::ranges::move(page->turns, std::back_inserter(reading.turns));
    if (!page->partial) return std::nullopt;
    if (page->continueAfter <= question.after) ++fruitless;
    question.after = std::max(question.after, page->continueAfter);
  }
  return model::Error{"the service is too busy to look at every node; try again"};
}

model::Result<WorkReading> WorkReader::readAgain(const WorkReading& last) {
  if (!asTenant_ || std::chrono::steady_clock::now() >= askedAt_ + kLongestWithoutQuestion) return read();
  const auto configMap = ownConfigMap();
  if (!configMap) return configMap.error();
  const std::optional<status::Tenant> tenant = status::decode(*configMap);
  const drain::RollReport* stored = tenant ? storedWorkOf(*tenant, last.work.policy) : nullptr;
  const bool underWay = stored != nullptr && stored->name == last.work.roll() && !stored->halted && stored->left() > 0;
  if (!underWay || configMap->data != askedAbout_ || configMap->rollControl.value_or({}) != last.control) return read();
  WorkReading reading{last.work, last.control, *tenant};
  reading.work.report = *stored;
  return reading;
}

model::Result<WorkReading> WorkReader::readWithoutService() {
  const auto configMap = ownConfigMap();
  if (!configMap) return configMap.error();
  const std::vector<policy::Policy> policies = drain::readTenant(*configMap, std::nullopt, call_.settings).policies;
  const auto id = plan::choosePolicy(ns_, name_, policies);
  if (!id) return id.error();
  WorkReading reading{.control = configMap->rollControl.value_or({})};
  reading.work.policy = *id;
  reading.work.excusesInUse = reading.control.excused;
  for (const policy::Policy& policy : policies) reading.work.rolls[policy.id()] = policy.roll;
  if (std::ranges::none_of(policies, &policy::Policy::hasPlannedTrigger) || !reading.work.exists())
    return model::Error{ns_ + " has no such policy with planned work"};
  return reading;
}

std::optional<model::Error> requireWork(const plan::Work& work) {
  if (work.dryRun)
    return model::Error{shown(work.policy) + " is a dry run, so no node gets a turn; see drainoctl plan"};
  if (work.exists() || work.failureCount > 0) return std::nullopt;
  return model::Error{"the service's flags make no policy, or its Lease was not found; see drainoctl status"};
}

}  // namespace draino::cli
