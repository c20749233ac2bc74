#include "draino/status/problems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "draino/model/selector.hpp"

namespace draino::status {
namespace {

using drain::ReasonInfo;
using drain::Trait;

/// A tenant's status and a snapshot can hold any text where a name should be.
std::string_view asShellWord(std::string_view name) {
  return model::isDnsSubdomain(name) ? name : "NAME";
}

/// Null if the node needs nobody.
const ReasonInfo* needOf(const Node& node) {
  const ReasonInfo* found = drain::reasonNamed(node.why);
  if (found != nullptr && found->traits.hasAny({Trait::NeedsOwner, Trait::NeedsPlatform})) {
    // Planned work gives its cordons back.
    return node.planned && found->kind == drain::ReasonKind::CordonLimit ? nullptr : found;
  }
  const bool wasBlocked = node.retrying || (node.record && node.record->timesBlocked > 0);
  const bool triesAgain = node.state == "draining" && wasBlocked && !node.blocking.empty();
  return node.state == "blocked" || triesAgain ? &drain::infoOf(drain::Why::Blocked) : nullptr;
}

Problem problemOfPod(const BlockingPod& pod) {
  const drain::ObstacleInfo& info = *drain::infoOf(pod.obstacle.kind);
  return {.kind = std::string(info.word),
          .meaning = std::string(info.meaning),
          .owner = pod.ns,
          .detail = fmt::format("{}/{}: {}", pod.ns, pod.name, pod.reason),
          .advice = std::string(info.advice),
          .command = fmt::format(fmt::runtime(info.command), fmt::arg("ns", asShellWord(pod.ns)),
                                 fmt::arg("pod", asShellWord(pod.name)),
                                 fmt::arg("budget", asShellWord(pod.obstacle.budget)))};
}

Problem problemOfNode(const View& view, const Node& node, const ReasonInfo& info) {
  const std::string_view tenant = drain::tenantOf(node.policy);
  const std::string_view paused = view.cluster && view.cluster->paused ? drain::tenantOf(view.cluster->lease) : tenant;
  return {.kind = std::string(info.word),
          .meaning = std::string(info.meaning),
          .owner = std::string(info.traits.has(Trait::NeedsPlatform) || node.otherPods > 0 ? "" : tenant),
          .detail = node.reason,
          .advice = std::string(info.advice),
          .command =
              fmt::format(fmt::runtime(info.command), fmt::arg("node", asShellWord(node.name)),
                          fmt::arg("ns", asShellWord(paused)), fmt::arg("resume", drain::resumeCommand(node.policy)))};
}

std::vector<Problem> problemsOn(const View& view, const Node& node) {
  std::vector<Problem> problems;
  const ReasonInfo* need = needOf(node);
  const bool aboutPods = need != nullptr && need->traits.has(Trait::AboutPods);
  // A tenant is not told how another's drain stands, only that its pods are in the way.
  if (aboutPods || node.state == "unlisted")
    std::ranges::transform(node.blocking, std::back_inserter(problems), problemOfPod);
  if (need != nullptr && problems.empty()) problems.push_back(problemOfNode(view, node, *need));
  return problems;
}

/// A halt needs a person even when no node waits behind it, and the node that caused it is gone.
void addHalt(const std::string& policy, const std::optional<drain::RollReport>& work, std::vector<Problem>& problems) {
  const std::string command = drain::resumeCommand(policy);
  if (!work || !work->halted || work->failures.empty() || std::ranges::count(problems, command, &Problem::command) > 0)
    return;
  const ReasonInfo& info = drain::infoOf(drain::Why::Halted);
  const drain::FailureReport& cause = work->failures.front();
  problems.push_back({std::string(info.word), std::string(info.meaning), std::string(drain::tenantOf(policy)),
                      fmt::format("{}: {}", cause.node.empty() ? "a node outside the grant" : cause.node, cause.reason),
                      std::string(info.advice), command});
}

void addHalts(const View& view, std::vector<Problem>& problems) {
  for (const Tenant& tenant : view.tenants) {
    for (const Policy& policy : tenant.policies)
      addHalt(policy.id, policy.roll ? policy.roll : policy.plannedWork, problems);
    addHalt(model::requestPolicyId(tenant.ns), tenant.requestWork, problems);
  }
}

void addRejections(const View& view, std::vector<Problem>& problems) {
  for (const Tenant& tenant : view.tenants) {
    if (tenant.errors.empty()) continue;
    const auto shown = std::span(tenant.errors).first(std::min<std::size_t>(tenant.errors.size(), 3));
    problems.push_back(
        {"rejected", "The policy has an error", tenant.ns, fmt::format("{}", fmt::join(shown, ". ")), "Mend the text",
         tenant.ns.empty()
             ? ""
             : fmt::format("kubectl -n {} edit configmap {}", asShellWord(tenant.ns), asShellWord(view.configName))});
  }
}

}  // namespace

bool isStuck(const View& view, const Node& node) {
  const bool inService = node.state == "held" || node.state == "pending";
  return (!inService || !node.blocking.empty()) && !problemsOn(view, node).empty();
}

std::vector<Problem> problemsOf(const View& view) {
  std::vector<Problem> problems;
  if (view.cluster && view.cluster->leader.empty()) {
    problems.push_back({"no-leader", "The service is not running", "",
                        "no replica holds the Lease " + view.cluster->lease, "Look at its pods",
                        fmt::format("kubectl -n {} get pods", asShellWord(drain::tenantOf(view.cluster->lease)))});
  }
  std::vector<const Node*> nodes;
  nodes.reserve(view.nodes.size());
  for (const Node& node : view.nodes) nodes.push_back(&node);
  std::ranges::stable_partition(nodes, [](const Node* node) { return node->state != "held"; });
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const Node* node : nodes) {
    for (Problem& problem : problemsOn(view, *node)) {
      const auto [place, isNew] = places.try_emplace({problem.kind, problem.owner}, problems.size());
      if (isNew) problems.push_back(std::move(problem));
      std::vector<std::string>& names = problems[place->second].nodes;
      if (names.empty() || names.back() != node->name) names.push_back(node->name);
    }
  }
  addHalts(view, problems);
  addRejections(view, problems);
  return problems;
}

}  // namespace draino::status
