#include "node_conditions.hpp"

#include <algorithm>
#include <chrono>

namespace draino::controller {
namespace {

// A status write makes a new version of the node, and so would fail a record patch that is about to follow.
constexpr model::Duration kSettleTime = std::chrono::milliseconds(100);
constexpr model::Duration kLeastReviewGap = std::chrono::seconds(1);
constexpr int kMostConditionDoublings = 9;

constexpr std::string_view kCompletedMark = " | Completed: ";
constexpr std::string_view kFailedMark = " | Failed: ";

}  // namespace

void NodeConditions::replace(const std::vector<capacity::NodePtr>& nodes) {
  std::map<std::string, Entry> before = nodes_;
  for (const capacity::NodePtr& node : nodes) {
    before.erase(node->name);
    put(*node);
  }
  for (const auto& [gone, entry] : before) remove(gone);
}

void NodeConditions::put(const model::Node& node) {
  const model::DrainConditions& observed = node.drainConditions;
  const bool own = node.record && context_.settings.wrote(*node.record);
  // planetlabs/draino sets only DrainScheduled, so with no DrainInProgress the conditions are not this service's.
  const bool leftOver = !node.record && node.recordError.empty() && observed.inProgress &&
                        (*observed.inProgress || observed.scheduled == true || observed.drained == true);
  if ((!own && !leftOver) || context_.settings.defaults.dryRun) return remove(node.name);
  Entry& entry = nodes_[node.name];
  entry.resourceVersion = node.resourceVersion;
  entry.state = own ? std::optional(node.record->state) : std::nullopt;
  // To the conditions, a drain that has only given up its slot is still going on.
  if (entry.state == model::NodeState::AwaitingOwners) entry.state = model::NodeState::Draining;
  entry.scheduledAt = own ? std::optional(node.record->cordonedAt) : std::nullopt;
  entry.observed = observed;
  const bool passing = entry.state == model::NodeState::Cordoned || entry.state == model::NodeState::Draining;
  writes_.hasten(node.name, context_.now() + (passing ? kSettleTime : model::Duration::zero()));
}

void NodeConditions::remove(const std::string& node) {
  nodes_.erase(node);
  writes_.cancel(node);
}

model::DrainConditions NodeConditions::changes(const Entry& entry, const drain::NodeReport& report) const {
  using State = model::NodeState;
  const model::DrainConditions& observed = entry.observed;
  const bool awaitsPods = entry.state == State::Incomplete && report.awaitsPods;
  const bool scheduled = entry.state == State::Draining || awaitsPods ||
                         (entry.state == State::Cordoned && drain::isWaiting(report.reason.why));
  const bool completed = entry.state == State::Drained || entry.state == State::Incomplete;
  const bool inProgress = entry.state == State::Draining || entry.state == State::Blocked;
  const bool drained = entry.state == State::Drained;
  const bool involved = scheduled || completed || inProgress;
  model::DrainConditions changed;
  if (!involved && !observed.inProgress) return changed;
  if (observed.inProgress != inProgress) changed.inProgress = inProgress;
  if (observed.drained != drained) changed.drained = drained;
  if (!involved && observed.scheduled != true) return changed;

  std::string message = entry.scheduledAt ? "Drain activity scheduled " + model::formatTimestamp(*entry.scheduledAt)
                                          : observed.scheduledMessage;
  if (!scheduled) message += completed ? kCompletedMark : kFailedMark;
  if (observed.scheduled == scheduled && observed.scheduledMessage.starts_with(message)) return changed;
  changed.scheduled = scheduled;
  changed.scheduledMessage = scheduled ? message : message + model::formatTimestamp(context_.loop.now().wall);
  return changed;
}

std::optional<model::Instant> NodeConditions::nextWrite() const {
  const std::optional<model::Instant> write = writes_.nextDue();
  return reviewOwed_ ? std::min(write.value_or(nextReview_), nextReview_) : write;
}

void NodeConditions::reviewWaiting() {
  reviewOwed_ = !nodes_.empty() && context_.now() < nextReview_;
  if (nodes_.empty() || reviewOwed_) return;
  nextReview_ = context_.now() + kLeastReviewGap;
  for (const auto& [node, entry] : nodes_) {
    // One that has failures has a write scheduled.
    const bool mayChange = entry.state == model::NodeState::Cordoned || entry.state == model::NodeState::Incomplete;
    if (!mayChange || entry.writing || entry.failures > 0) continue;
    const std::optional<drain::NodeReport> report = context_.engine.nodeReport(node);
    if (report && changes(entry, *report) != model::DrainConditions{}) {
      writes_.hasten(node, context_.now() + kSettleTime);
    }
  }
}

void NodeConditions::writeDue() {
  reviewWaiting();
  while (const auto node = writes_.popDue(context_.now())) write(*node, nodes_.at(*node));
}

void NodeConditions::write(const std::string& node, Entry& entry) {
  const std::optional<drain::NodeReport> report = context_.engine.nodeReport(node);
  if (entry.writing || !report) return;
  const auto backoff = [](const Entry& failed) { return kSettleTime * (1 << failed.failures); };
  if (report->reason.why == drain::Why::Writing || report->reason.why == drain::Why::WriteFailed) {
    entry.failures = std::min(entry.failures + 1, kMostConditionDoublings);
    return writes_.schedule(node, context_.now() + backoff(entry));
  }
  const model::DrainConditions changed = changes(entry, *report);
  if (changed == model::DrainConditions{}) {
    entry.failures = 0;
    return;
  }
  entry.writing = true;
  const auto done = [this, node, backoff](const model::Outcome& outcome) {
    if (outcome.kind == model::Outcome::Kind::Refused) context_.faults.report("conditions", outcome.message);
    const auto found = nodes_.find(node);
    if (found == nodes_.end()) return;
    Entry& written = found->second;
    written.writing = false;
    written.failures = std::min(written.failures + 1, kMostConditionDoublings);
    writes_.schedule(node, context_.now() + backoff(written));
    context_.tell();
  };
  context_.writer.setNodeConditions(node, entry.resourceVersion, changed, lifetime_.guard(done));
}

}  // namespace draino::controller
