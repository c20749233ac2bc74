#include "agent.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "draino/kube/cordon_writer.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "log.hpp"
#include "machine.hpp"

namespace draino::agent {
namespace {

using model::ConditionStatus;

constexpr std::string_view kAction = "reboot";
constexpr std::string_view kMark = "draino-agent/reboot";
constexpr std::string_view kCondition = "RebootRequired";
constexpr std::string_view kRebooting = "rebooting from ";
constexpr model::Duration kPeriod = std::chrono::seconds(1);
constexpr model::Duration kLongestPause = std::chrono::minutes(1);

OwnNode decodeOwnNode(const kube::Json& object) {
  OwnNode node{kube::kindOf<model::Node>().decode(object)};
  object["status"]["conditions"].forEach([&](const kube::Json& condition) {
    if (condition["type"].view() == kCondition) node.message = condition["message"].text();
  });
  node.cordonedAnew = kube::cordonWriterOf(object, node) == kube::CordonWriter::SomeoneElse;
  return node;
}

/// Names the reboot that the node's record has, running or withdrawn. Empty if it has none.
std::string recordedReboot(const model::Node& node) {
  if (!node.record || !node.record->isActing()) return "";
  const model::Repair& repair = *node.record->repair;
  if (repair.actions.empty() || repair.actions.back() != kAction) return "";
  return fmt::format("{}boot {}, for the cordon of {}", kRebooting, repair.bootId,
                     model::formatTimestamp(node.record->cordonedAt));
}

/// Why the recorded reboot may not happen. Empty if it may.
std::string_view objectionTo(const OwnNode& node, const std::string& bootId, const Settings& settings,
                             model::WallTime now) {
  if (recordedReboot(node).empty()) return "the record has none";
  if (bootId.empty()) return "the boot ID cannot be read";
  // The mark alone proves nothing: it stays on until after the boot.
  if (node.record->repair->bootId != bootId) return "the record names another boot";
  if (!node.unschedulable || node.record->state == model::NodeState::Overridden) return "the node is not cordoned";
  // A service that is down takes no mark off, and pods may have landed since it drained the node.
  if (node.cordonedAnew) return "someone else has cordoned the node since";
  if (std::chrono::abs(now - node.record->repair->startedAt) >= settings.actionTimeout)
    return "the action has timed out, by this machine's clock";
  if (node.ignored) return "the node has draino/ignore";
  if (!node.record->isAt(model::stages::kRunning)) return "the action is withdrawn";
  return node.maintenance.marks.has(kMark, "true") ? "" : "the node lacks the mark";
}

std::string describeSentinel(const Settings& settings, ConditionStatus status) {
  if (settings.sentinelFile.empty()) return "no reboot is under way";
  if (status == ConditionStatus::Unknown) return "the sentinel file cannot be looked for";
  return status == ConditionStatus::True ? "the sentinel file exists" : "there is no sentinel file";
}

}  // namespace

Agent::Agent(kube::Client& client, Settings settings)
    : client_(client),
      settings_(std::move(settings)),
      signature_(fmt::format(" (agent {:08x})", std::random_device()())),
      timer_(client.executor()),
      informer_(client, {.scope = {.name = settings_.node}, .seed = std::random_device()()},
                {.replace =
                     [this](std::vector<OwnNode> found) {
                       log(found.empty() ? "warning" : "info", found.empty() ? "there is no such node" : "watching");
                       see(found.empty() ? std::nullopt : std::optional(std::move(found.front())));
                     },
                 .put = [this](OwnNode node) { see(std::move(node)); },
                 .remove = [this](const OwnNode& /*last*/) { see(std::nullopt); },
                 .live = [](bool /*live*/) {},
                 .failed = [](const std::string& cause) { log("warning", cause); }},
                {{.apiVersion = "v1", .kind = "Node", .plural = "nodes"}, decodeOwnNode}) {
  tick();
}

void Agent::see(std::optional<OwnNode> node) {
  node_ = std::move(node);
  if (node_ && recordedReboot(*node_) != begun_) begun_.clear();
  reconcile();
}

void Agent::tick() {
  reconcile();
  timer_.after(kPeriod, [this] { tick(); });
}

void Agent::reconcile() {
  if (!node_ || writing_ || client_.executor().now().steady < nextWriteAt_) return;
  const model::Condition* condition = node_->condition(kCondition);
  const ConditionStatus stored = condition != nullptr ? condition->status : ConditionStatus::False;
  const ConditionStatus status = settings_.sentinelFile.empty() ? stored : lookForSentinel(settings_);

  const std::string bootId = readBootId(settings_);
  const std::string wanted = recordedReboot(*node_);
  const bool announced = !wanted.empty() && node_->message.starts_with(wanted);
  std::string_view objection = objectionTo(*node_, bootId, settings_, client_.executor().now().wall);
  // If this process announced it but has not begun, the reply to that write was lost.
  const bool announcedByOther = announced && !node_->message.ends_with(signature_);
  if (objection.empty() && begun_.empty() && (announcedByOther || isNoted(settings_, wanted)))
    objection = "it was begun before";
  if (objection.empty() && begun_.empty()) {
    return writeCondition(status, wanted + signature_, [this, wanted, bootId] {
      if (!node_ || !objectionTo(*node_, bootId, settings_, client_.executor().now().wall).empty()) return;
      begun_ = wanted;
      if (note(settings_, wanted)) reboot(settings_);
    });
  }
  if (std::exchange(lastObjection_, objection) != objection && !objection.empty() && !wanted.empty())
    log("info", fmt::format("not rebooting: {}", objection));

  if (!writesCondition() || (settings_.sentinelFile.empty() && !node_->message.starts_with(kRebooting))) return;
  std::string message = begun_.empty() ? describeSentinel(settings_, status) : begun_ + signature_;
  if (announced) message = node_->message;
  if (condition == nullptr || status != stored || message != node_->message) writeCondition(status, message, [] {});
}

/// Without a sentinel the condition is someone else's, and its message is borrowed only for want of a state file.
bool Agent::writesCondition() const {
  return !settings_.sentinelFile.empty() || settings_.stateFile.empty();
}

void Agent::writeCondition(ConditionStatus status, const std::string& message, std::function<void()> written) {
  const std::string now = model::formatTimestamp(client_.executor().now().wall);
  const model::Condition* before = node_->condition(kCondition);
  kube::JsonWriter json;
  json.beginObject().beginObject("metadata").field("resourceVersion", node_->resourceVersion).endObject();
  if (writesCondition()) {
    json.beginObject("status").beginArray("conditions").beginObject().field("type", kCondition);
    json.field("status", model::toString(status)).field("message", message).field("lastHeartbeatTime", now);
    if (before == nullptr || !settings_.sentinelFile.empty()) json.field("reason", "DrainoAgent");
    if (before == nullptr || before->status != status) json.field("lastTransitionTime", now);
    json.endObject().endArray().endObject();
  }
  json.endObject();

  writing_ = true;
  const std::string path = "/api/v1/nodes/" + kube::percentEncode(settings_.node) + "/status";
  client_.send({.verb = "patch",
                .resource = "nodes/status",
                .http = {"PATCH", path, "application/strategic-merge-patch+json", json.take()}},
               [this, written = std::move(written)](const kube::Reply& reply) {
                 writing_ = false;
                 // Also after a success, so that a fight with another writer of the condition stays slow.
                 pause_ = reply.ok() ? kPeriod : std::clamp(2 * pause_, kPeriod, kLongestPause);
                 nextWriteAt_ = client_.executor().now().steady + pause_;
                 if (reply.ok()) return written();
                 if (reply.status != 409 || reply.denied) log("warning", reply.message);
               });
}

}  // namespace draino::agent
