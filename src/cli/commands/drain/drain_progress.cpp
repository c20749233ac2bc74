#include "commands/drain/drain_progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/status_reader.hpp"

namespace draino::cli {
namespace {

using Progress = FollowedNode::Outcome;

constexpr auto kTroublePatience = std::chrono::seconds(2);

/// Waiting will not help, and others go past the node.
bool isLastingHold(std::string_view word) {
  const drain::ReasonInfo* reason = drain::reasonNamed(word);
  return reason != nullptr && reason->traits.has(drain::Trait::FailsRequest);
}

void end(FollowedNode& node, Progress outcome, std::string state, std::string reason) {
  node.outcome = outcome;
  node.state = std::move(state);
  node.reason = std::move(reason);
  if (outcome == Progress::Done) node.podsLeft = 0;
}

const status::Node* findShown(const status::View& view, const std::string& name) {
  // A tenant's status lists a node under its policies too, but says only of its requests that they still stand.
  const std::vector<status::Node>& nodes =
      view.cluster || view.tenants.empty() ? view.nodes : view.tenants.front().requests;
  const auto found = std::ranges::find(nodes, name, &status::Node::name);
  return found == nodes.end() ? nullptr : &*found;
}

std::size_t podsLeftOn(const status::Node& shown, const status::View& view) {
  if (view.cluster || !view.tenants.front().pods) return shown.podsToEvict();
  return static_cast<std::size_t>(std::ranges::count_if(*view.tenants.front().pods, [&](const drain::OwnedPod& pod) {
    return pod.node == shown.name && pod.action != drain::PodAction::Leave;
  }));
}

}  // namespace

DrainProgress::DrainProgress(const Invocation& call, Source& source, NodeAccess& access, model::DrainRequest request,
                             const std::set<std::string>& nodes)
    : call_(call), source_(source), access_(access), request_(std::move(request)) {
  for (const std::string& name : nodes) nodes_.push_back({name});
}

std::optional<model::Error> DrainProgress::update() {
  // An admin's request is no namespace's, so -n would hide it.
  Invocation call = call_;
  if (!access_.asTenant()) call.line.values.erase("namespace");
  const auto view = readStatusView(call, source_, {});
  if (!view) return view.error();
  if (std::string fault = source_.staleness(); !fault.empty()) return model::Error{std::move(fault)};
  // For a tenant each look is a question, so it asks only about nodes that its status does not list.
  NodeChoice unsure;
  for (const FollowedNode& node : nodes_) {
    const status::Node* shown = findShown(*view, node.name);
    if (node.outcome != Progress::Done && (view->cluster || shown == nullptr || shown->state == "uncordoned")) {
      unsure.names.insert(node.name);
    }
  }
  const NodeAccess::Standings standings = unsure.empty() ? std::vector<plan::NodeStanding>() : access_.look(unsure);
  if (!standings) return standings.error();
  for (FollowedNode& node : nodes_) {
    if (node.outcome == Progress::Done) continue;
    if (unsure.names.contains(node.name) && !takeStanding(node, findStanding(*standings, node.name))) continue;
    if (const status::Node* shown = findShown(*view, node.name)) takeStatus(node, *shown, *view);
  }
  return std::nullopt;
}

bool DrainProgress::takeStanding(FollowedNode& node, const plan::NodeStanding* standing) const {
  const bool acts = !request_.then.empty();
  if (standing == nullptr) {
    end(node, acts ? Progress::Done : Progress::Failed, "gone", "the node has been deleted");
    return false;
  }
  if (standing->request == request_.id || standing->cordonedFor == request_.id) return true;
  const auto past = std::ranges::find(standing->history, request_.id, &model::PastCordon::request);
  const std::string state = standing->state.empty() ? "in service" : standing->state;
  if (past != standing->history.end() && past->ended == model::endings::kRepaired) {
    const bool back = standing->state.empty() || standing->planned;
    const std::string worked = "the action " + request_.then + " has worked";
    if (!back) {
      end(node, Progress::Failed, state, worked + ", but it stays cordoned for " + standing->triggers);
    } else if (standing->state.empty() && standing->turn && standing->turn->ofRequest) {
      const std::string& failure = standing->turn->failure;
      node.served = true;
      node.podsLeft = 0;
      end(node, failure.empty() ? Progress::Pending : Progress::Failed, "uncordoned",
          failure.empty() ? worked + ", and its turn has yet to settle" : "its turn has failed: " + failure);
    } else if (standing->state.empty() && standing->unschedulable) {
      end(node, Progress::Done, "cordoned", worked + ", and someone else's cordon stays");
    } else {
      end(node, Progress::Done, "in service", worked);
    }
    return false;
  }
  const auto now = std::chrono::steady_clock::now();
  node.troubleSince = node.troubleSince.value_or(now);
  if (now >= *node.troubleSince + kTroublePatience) {
    end(node, Progress::Failed, state, "someone has released or uncordoned it, or replaced the request");
  }
  return false;
}

void DrainProgress::takeStatus(FollowedNode& node, const status::Node& shown, const status::View& view) const {
  node.state = shown.step.empty() ? shown.state : fmt::format("{} ({})", shown.state, shown.step);
  node.reason = shown.reason;
  node.podsLeft = podsLeftOn(shown, view);
  node.mostPods = std::max(node.mostPods, node.podsLeft);
  if (request_.then.empty() && shown.state == "drained" && shown.step != model::kRepairing) {
    return end(node, Progress::Done, "drained", "");
  }
  const bool stuck = shown.state == "blocked" || shown.state == "incomplete" || shown.step == model::kFailed ||
                     shown.step == model::kQuarantined || shown.why == toString(drain::Why::TurnFailed);
  const auto now = std::chrono::steady_clock::now();
  node.troubleSince = stuck || isLastingHold(shown.why) ? std::optional(node.troubleSince.value_or(now)) : std::nullopt;
  const bool failed = node.troubleSince && now >= *node.troubleSince + kTroublePatience;
  node.outcome = failed ? Progress::Failed : Progress::Pending;
  node.holdsUp = failed && stuck;
}

bool DrainProgress::isOver() const {
  const bool heldUp = std::ranges::any_of(nodes_, &FollowedNode::holdsUp);
  return std::ranges::none_of(nodes_, [&](const FollowedNode& node) {
    return node.outcome == Progress::Pending && !(heldUp && node.state == "held");
  });
}

}  // namespace draino::cli
