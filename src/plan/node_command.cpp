#include "node_command.hpp"

#include <fmt/format.h>

#include "draino/model/text.hpp"

namespace draino::plan {
namespace {

constexpr std::size_t kMostStandings = 100;

}  // namespace

void NodeCommand::lookAt(const std::string& node) {
  // The grant comes first, so that a selector tells nothing of other nodes.
  if (!engine_.isGranted(ns_, node)) return;
  const model::Node& found = *engine_.node(node);
  const model::Maintenance& stored = found.maintenance;
  bool wanted = question_.selector ? question_.selector->matches(found.labels) : question_.nodes.contains(node);
  if (!question_.selector && question_.nodes.empty() && question_.command == Question::Command::History) {
    wanted = !stored.history.empty() || !stored.historyError.empty();
  }
  if (!wanted) {
    if (stored.request && stored.request->ns == ns_) ++otherRequests_;
    return;
  }
  found_.push_back(standingOf(found, ns_));
  if (found_.size() < 2 * kMostStandings) return;
  sortRepeatOffendersFirst(found_);
  found_.resize(kMostStandings);
  leftOut_ += kMostStandings;
}

std::string NodeCommand::refusal() const {
  if (question_.command == Question::Command::History) return {};
  for (const std::string& node : question_.nodes) {
    // The same words whether or not it exists.
    if (!engine_.isGranted(ns_, node)) return fmt::format("{} is not granted to {}", model::quote(node), ns_);
  }
  if (found_.empty()) return "no node that is granted to " + ns_ + " matches";
  if (question_.command == Question::Command::Release) {
    // The asker follows them by name.
    if (found_.size() <= drain::kMostListedNodes) return {};
    return fmt::format("a namespace may release {} nodes at a time; narrow the selector", drain::kMostListedNodes);
  }
  if (found_.size() + otherRequests_ > drain::kMostListedNodes) {
    return fmt::format("a namespace may ask for {} nodes at a time; for more, put a roll in its policy",
                       drain::kMostListedNodes);
  }
  if (question_.request.value().evict != model::EvictKinds()) {
    return "the --evict-* flags are for admins; say how your own pods go with workloads: [{evict: true}]";
  }
  const std::string& then = question_.request.value().then;
  return then.empty() ? "" : engine_.refusalOfAction(ns_, then).value_or("");
}

void NodeCommand::finish(Answer& answer) {
  std::erase_if(found_, [&](const NodeStanding& node) { return !engine_.isGranted(ns_, node.name); });
  const bool writes = question_.command != Question::Command::History;
  answer.refusal = answer.partial && writes ? "the service is too busy to look at every node; try again" : refusal();
  for (const NodeStanding& standing : found_) {
    if (!writes || !answer.refusal.empty()) break;
    const model::Node& node = *engine_.node(standing.name);
    PatchIfAny patch = question_.command == Question::Command::Release
                           ? patchToRelease(node, ns_)
                           : patchToRequest(node, question_.request.value());
    if (!patch) {
      answer.refusal = patch.error().message;
    } else if (*patch) {
      answer.patches.push_back(std::move(**patch));
    }
  }
  if (!answer.refusal.empty()) return answer.patches.clear();
  sortRepeatOffendersFirst(found_);
  if (leftOut_ > 0) answer.notes.push_back(fmt::format("{} more nodes are left out", leftOut_));
  // Whoever follows a request needs only the cordon that was for it.
  const bool brief = writes || question_.selector || question_.nodes.size() > 1;
  for (NodeStanding& standing : found_) {
    answer.grantedNodes.insert(standing.name);
    if (!brief) continue;
    std::erase_if(standing.history, [](const model::PastCordon& past) { return past.request.empty(); });
    if (!standing.history.empty()) standing.history = {standing.history.back()};
    for (model::PastCordon& past : standing.history) past.reason.clear();
  }
  answer.standings = std::move(found_);
}

}  // namespace draino::plan
