#include "draino/plan/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/drain/report.hpp"

namespace draino::plan {
namespace {

constexpr const char* kOfAnotherPolicy = "another policy's trigger";

bool mayRead(const std::string& ns, const std::string& policy) {
  return ns.empty() || drain::tenantOf(policy) == ns;
}

bool isPending(const model::TurnRecord& turn) {
  return turn.isOpen() || turn.countsAsFailed();
}

model::NodePatch patchOf(const model::Node& node, const std::string& ns) {
  return {.node = node.name, .resourceVersion = node.resourceVersion, .leavesRecord = true, .tenant = ns};
}

}  // namespace

std::size_t NodeStanding::faults() const {
  return static_cast<std::size_t>(std::ranges::count(history, false, &model::PastCordon::planned));
}

NodeStanding standingOf(const model::Node& node, const std::string& ns) {
  const model::Maintenance& stored = node.maintenance;
  NodeStanding standing{.name = node.name,
                        .releasing = stored.releaseRequested && (node.record || !stored.turns.empty()),
                        .unschedulable = node.unschedulable,
                        .history = stored.history,
                        .historyError = stored.historyError};
  if (stored.request && (ns.empty() || stored.request->ns == ns)) standing.request = stored.request->id;
  if (const auto& record = node.record) {
    standing.state = model::toString(record->state);
    standing.step = record->step;
    standing.planned = record->planned;
    standing.triggers =
        mayRead(ns, record->policy) ? fmt::format("{}", fmt::join(record->triggers, "; ")) : kOfAnotherPolicy;
    if (mayRead(ns, record->policy)) standing.cordonedFor = record->request;
  }
  for (const model::TurnRecord& turn : stored.turns) {
    if (isPending(turn) && mayRead(ns, turn.policy))
      standing.turn = {model::isRequestPolicy(turn.policy), turn.isOpen() ? "" : turn.reason};
  }
  for (model::PastCordon& past : standing.history) {
    if (mayRead(ns, past.policy)) continue;
    past.policy.clear();
    past.actions.clear();
    past.request.clear();
    past.reason = kOfAnotherPolicy;
  }
  return standing;
}

void sortRepeatOffendersFirst(std::vector<NodeStanding>& nodes) {
  std::ranges::sort(nodes, [](const NodeStanding& a, const NodeStanding& b) {
    return std::forward_as_tuple(b.faults(), a.name) < std::forward_as_tuple(a.faults(), b.name);
  });
}

PatchIfAny patchToRequest(const model::Node& node, const model::DrainRequest& request) {
  const model::Maintenance& stored = node.maintenance;
  const bool served = std::ranges::count(stored.history, request.id, &model::PastCordon::request) > 0 ||
                      (node.record && node.record->request == request.id);
  if (stored.request == request || served) return std::optional<model::NodePatch>();
  if (!request.ns.empty() && (stored.request ? stored.request->ns != request.ns : !stored.requestError.empty())) {
    return model::Error{node.name + " has someone else's request"};
  }
  model::NodePatch patch = patchOf(node, request.ns);
  patch.request = request;
  return std::optional(std::move(patch));
}

PatchIfAny patchToRelease(const model::Node& node, const std::string& ns) {
  const model::Maintenance& stored = node.maintenance;
  model::NodePatch patch = patchOf(node, ns);
  patch.clearRequest =
      stored.request ? ns.empty() || stored.request->ns == ns : ns.empty() && !stored.requestError.empty();
  const auto isOthers = [&](const model::TurnRecord& turn) { return isPending(turn) && !mayRead(ns, turn.policy); };
  const bool held = node.record || std::ranges::any_of(stored.turns, isPending);
  const bool own = node.record ? ns.empty() || (mayRead(ns, node.record->policy) && !node.record->isAlsoKeptByOthers())
                               : std::ranges::none_of(stored.turns, isOthers);
  if (held && own) {
    if (!stored.releaseRequested) patch.releaseRequested = true;
  } else if (!patch.clearRequest && (held || stored.request)) {
    return model::Error{node.name + " is not this namespace's to release: someone else has taken it, or asked for it"};
  }
  return patch.clearRequest || patch.releaseRequested ? std::optional(std::move(patch)) : std::nullopt;
}

}  // namespace draino::plan
