// The directory cdb2e86 holds annotations byte for byte as that release wrote them. Never edit them.

#include <fstream>
#include <iterator>

#include "draino/drain/tenant.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/options/service_options.hpp"
#include "draino/status/question.hpp"
#include "draino/status/stored.hpp"
#include "unit/cli/snapshot.hpp"

namespace draino::cli::testing::cdb2e86 {
namespace {

using model::NodeState;
using model::Repair;
using Texts = std::vector<std::string>;

constexpr std::string_view kRequestId = "494b1a54c3c7db22";

std::string written(const std::string& name) {
  std::ifstream file(DRAINO_SOURCE_DIR "/tests/unit/released/cdb2e86/" + name + ".json");
  REQUIRE(file);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class T>
T opened(model::Result<T> result) {
  if (!result) FAIL(result.error().message);
  return std::move(*result);
}

model::WallTime at(const std::string& time) {
  return model::parseTimestamp("2026-12-31T" + time + "Z").value();
}

model::Record recordOf(const std::string& name) {
  model::Record record = opened(kube::decodeRecord(written("record-" + name)));
  CHECK(opened(kube::decodeRecord(kube::encodeRecord(record))) == record);
  return record;
}

status::Tenant statusOf(const std::string& name) {
  return status::decode({.ns = "team-3", .annotations = {{"draino/status", written("status-" + name)}}}).value();
}

policy::Settings releasedSettings() {
  Texts args;
  const yaml::Node flags = yaml::load(written("flags")).documents.at(0);
  for (const yaml::Node& arg : flags["args"].children) args.push_back(arg.text);
  return opened(options::parseServiceOptions(args, [](const std::string&) { return std::nullopt; })).settings;
}

TEST_CASE("cdb2e86: the records of a roll open, during the drain and during the action") {
  model::Record expected{.installation = "draino-repairs",
                         .policy = "team-3/default",
                         .state = NodeState::Draining,
                         .ownCordon = true,
                         .cordonedAt = at("23:03:04.016"),
                         .triggers = {"roll kernel-1"},
                         .drainStartedAt = at("23:03:04.016"),
                         .installationNamespace = "repairs",
                         .planned = true,
                         .work = {"team-3/roll kernel-1"},
                         .excludedFromLoadBalancers = true,
                         .podsAtStart = 2};
  CHECK(recordOf("planned") == expected);
  expected.state = NodeState::Drained;
  expected.step = "repairing";
  expected.repair = Repair{.actions = {"reboot"},
                           .stage = std::string(model::stages::kRunning),
                           .startedAt = at("23:03:04.065"),
                           .versions = "  ",
                           .annotations = {"example.com/reboot"}};
  // That release did not say, so a node that is down shows that the action has begun.
  expected.repair->wasReady = true;
  CHECK(recordOf("repairing") == expected);
}

TEST_CASE("cdb2e86: the records of a finished request, a failed repair and a quarantine open") {
  const model::Record asked = recordOf("request");
  CHECK((asked.policy == "team-3/@request" && asked.request == kRequestId && asked.planned));
  CHECK((asked.step == "repaired" && asked.repair.value().stage == model::stages::kSucceeded));
  CHECK(asked.repair.value().bootId == "87222e0c-d920-4b6a-b4ca-a0de5f176876");

  const model::Record failed = recordOf("failed");
  CHECK((failed.state == NodeState::Drained && failed.step == "failed" && !failed.planned));
  CHECK((failed.repair.value().stage == model::stages::kFailed && failed.repair.value().sawUnwell));
  CHECK(failed.repair.value().actions == Texts{"hasty-reboot"});
  CHECK(failed.repair.value().problem == "it waited 2s for the node to reboot");

  const model::Record quarantined = recordOf("quarantined");
  CHECK((quarantined.state == NodeState::Draining && quarantined.quarantined && !quarantined.repair));
}

TEST_CASE("cdb2e86: a drain that awaits owners, and its detached pod, open") {
  const model::Record record = recordOf("awaiting-owners");
  CHECK((record.state == model::NodeState::AwaitingOwners && record.policy == "platform" &&
         record.drainStartedAt == at("23:06:50.864")));
  CHECK(record.askedAt.at("e97a5d6d-a967-441a-8b97-6ec367988864") == at("23:06:50.904"));
  CHECK(opened(kube::decodeDetachment(written("detached"))) ==
        model::Detachment{"draino/draino", "97cbc9d58", "app-97cbc9d58", "8b47db25-6520-4e78-ad92-9199f741dbf1",
                          at("23:06:50.877")});
}

TEST_CASE("cdb2e86: a node's history, done work and request open") {
  model::PastCordon roll{.cordonedAt = at("23:03:03"),
                         .policy = "team-3/default",
                         .reason = "roll kernel-1",
                         .podsMoved = 1,
                         .ended = "repaired",
                         .planned = true,
                         .actions = {"reboot"}};
  model::PastCordon request = roll;
  request.cordonedAt = at("23:03:04");
  request.policy = "team-3/@request";
  request.reason = "request: new driver";
  request.podsMoved = 2;
  request.request = kRequestId;
  CHECK(opened(kube::decodeHistory(written("history"))) == model::History{roll, request});
  CHECK(opened(kube::decodeDoneWork(written("done"))) == model::DoneWork{{"team-3/roll kernel-1", at("23:03:04.388")}});
  CHECK(opened(kube::decodeRequest(written("request"))) ==
        model::DrainRequest{.reason = "new driver", .id = std::string(kRequestId), .then = "reboot", .ns = "team-3"});
}

TEST_CASE("cdb2e86: the handover and the flags on the Lease open") {
  const model::Handover handover = opened(kube::decodeHandover(written("handover")));
  CHECK(handover.lastDrainStarts.at("team-3/default") == at("23:03:04.025"));
  CHECK(handover.rolls.at("team-3/default roll kernel-1") == model::RollStart{at("23:03:03"), 2, std::nullopt});

  const policy::Settings settings = releasedSettings();
  CHECK((settings.installation == "draino-repairs" && settings.ownNamespace == "repairs"));
  CHECK(settings.defaults.maxConcurrentDrains.amount == 10);
  Texts actions;
  for (const policy::Action& action : settings.actions) actions.push_back(action.name);
  CHECK(actions == Texts{"reboot", "hasty-reboot", "inspect", "fence", "absent", "replace"});
}

TEST_CASE("cdb2e86: a last-accepted text with a roll and an action stays in force") {
  const model::ConfigMap broken{.ns = "team-3", .annotations = {{"draino/last-accepted", written("last-accepted")}}};
  const drain::TenantConfig config = drain::readTenant(broken, std::nullopt, releasedSettings());
  CHECK(config.acceptedText == written("last-accepted"));
  const policy::Policy& policy = config.policies.at(0);
  CHECK((policy.roll == "kernel-1" && policy.afterDrain == Texts{"reboot"} && policy.excludeFromLoadBalancers));
  CHECK((policy.maxConcurrentDrains.amount == 1 && policy.drainBuffer == std::chrono::seconds(1)));
}

TEST_CASE("cdb2e86: the status of a roll, and of a pod that its budget keeps, open") {
  const status::Tenant rolling = statusOf("roll");
  CHECK((rolling.accepted && rolling.updatedAt == at("23:03:04")));
  CHECK(kube::installationOf(written("status-roll")) == kube::Installation{"repairs", "draino-repairs"});
  const status::Policy& policy = rolling.policies.at(0);
  const auto& roll = policy.roll.value();
  CHECK((policy.selectedNodes == 2 && roll.name == "kernel-1" && roll.done == 1 && roll.total == 2 && !roll.halted));
  const status::Node& node = policy.nodes.at(0);
  CHECK(Texts{node.name, node.state, node.step, node.why} == Texts{"node-5", "drained", "repairing", "repairing"});
  CHECK((node.planned && node.reason.starts_with("the action reboot waits")));

  const drain::OwnedPod pod = statusOf("budget").pods.value().at(0);
  CHECK((pod.name == "app-c4dfb558d-nr2bb" && pod.node == "node-8" && pod.action == drain::PodAction::Evict));
  CHECK(pod.obstacle == drain::Obstacle{drain::Obstacle::Kind::Budget, "app"});
}

TEST_CASE("cdb2e86: questions and answers open") {
  const auto drain = opened(status::decodeQuestion(written("question-drain")));
  CHECK((drain.command == plan::Question::Command::Drain && drain.id == kRequestId && drain.nodes.contains("node-4")));
  CHECK((drain.request.value().reason == "new driver" && drain.request.value().then == "reboot"));

  const auto question = opened(status::decodeQuestion(written("question-plan")));
  CHECK((question.command == plan::Question::Command::Plan && question.nodes.contains("node-5")));
  CHECK(status::isAnswerTo(written("answer-plan"), question.id));
  const auto node = opened(status::decodeAnswer(written("answer-plan"))).nodes.at(0);
  CHECK((node.report.name == "node-5" && node.action == plan::Action::Drain && node.fits == capacity::Verdict::Yes));
  CHECK((toString(node.report.reason.why) == "evicting" && node.report.actions == Texts{"reboot"}));
  CHECK((node.pods.at(1).report.name == "app-67bf99657b-9v56c" && node.pods.at(1).destination == "node-4"));

  const auto standing = opened(status::decodeAnswer(written("answer-history"))).standings.at(0);
  CHECK((standing.name == "node-4" && standing.history == opened(kube::decodeHistory(written("history")))));
}

}  // namespace
}  // namespace draino::cli::testing::cdb2e86
