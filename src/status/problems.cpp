#include "draino/status/problems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"

namespace draino::status {
namespace {

using drain::ReasonInfo;
using drain::Trait;
using drain::Why;

/// The most urgent first.
enum class Urgency : std::uint8_t { Service, Pause, Fault, Halt, OutOfService, Rejected, Waiting, Late };

struct Ranked {
  Problem problem;
  Urgency urgency;
  /// Tells apart those of one kind and owner that are mended apart.
  std::string subject;
};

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

Urgency urgencyOf(const Node& node) {
  if (!node.planned && node.state != "unlisted") return Urgency::Fault;
  return node.state == "held" ? Urgency::Waiting : Urgency::OutOfService;
}

Ranked problemOfPod(const Node& node, const BlockingPod& pod) {
  const drain::ObstacleInfo& info = *drain::infoOf(pod.obstacle.kind);
  return {{.kind = std::string(info.word),
           .meaning = std::string(info.meaning),
           .owner = pod.ns,
           .detail = fmt::format("{}/{}: {}", pod.ns, pod.name, pod.reason),
           .advice = std::string(info.advice),
           .command = fmt::format(fmt::runtime(info.command), fmt::arg("ns", asShellWord(pod.ns)),
                                  fmt::arg("pod", asShellWord(pod.name)),
                                  fmt::arg("budget", asShellWord(pod.obstacle.budget))),
           .policy = node.policy},
          urgencyOf(node),
          pod.obstacle.budget};
}

Problem problemOfReason(const ReasonInfo& info, std::string_view owner, std::string detail, std::string command) {
  return {std::string(info.word), std::string(info.meaning), std::string(owner),
          std::move(detail),      std::string(info.advice),  std::move(command)};
}

std::string_view pausingNamespace(const View& view, std::string_view tenant) {
  if (view.cluster && view.cluster->paused) return drain::tenantOf(view.cluster->lease);
  const auto found = std::ranges::find(view.tenants, tenant, &Tenant::ns);
  return found == view.tenants.end() || found->pausedBy.empty() ? tenant : found->pausedBy;
}

Ranked problemOfNode(const View& view, const Node& node, const ReasonInfo& info) {
  const std::string_view tenant = drain::tenantOf(node.policy);
  const bool isPause = info.why == Why::Paused;
  const std::string_view paused = isPause ? pausingNamespace(view, tenant) : "";
  Problem problem = problemOfReason(
      info, info.traits.has(Trait::NeedsPlatform) ? "" : tenant, node.reason,
      fmt::format(fmt::runtime(info.command), fmt::arg("node", asShellWord(node.name)),
                  fmt::arg("ns", asShellWord(paused)), fmt::arg("resume", drain::resumeCommand(node.policy))));
  problem.policy = node.policy;
  if (isPause) return {std::move(problem), Urgency::Pause, std::string(paused)};
  if (node.otherPods > 0) {
    problem.owner.clear();
    problem.advice = "Ask the cluster's admin, who sees with this command whose pods they are";
    problem.command = fmt::format("drainoctl status {}", asShellWord(node.name));
  }
  const bool stopsWork = info.why == Why::Halted || info.why == Why::TurnFailed;
  return {std::move(problem), stopsWork ? Urgency::Halt : urgencyOf(node), node.policy};
}

Ranked problemOfRelease(const Node& node) {
  return {{.kind = "awaits-release",
           .meaning = "Planned work waits for drainoctl release",
           .owner = std::string(drain::tenantOf(node.policy)),
           .detail = node.reason,
           .advice = "Do the work on the machine, and then release it",
           .command = fmt::format("drainoctl release {}", asShellWord(node.name)),
           .policy = node.policy},
          Urgency::OutOfService,
          node.policy};
}

std::vector<Ranked> problemsOn(const View& view, const Node& node) {
  if (node.awaitsRelease()) return {problemOfRelease(node)};
  std::vector<Ranked> problems;
  const ReasonInfo* need = needOf(node);
  const bool aboutPods = need != nullptr && need->traits.has(Trait::AboutPods);
  // A tenant is not told how another's drain stands, only that its pods are in the way.
  if (aboutPods || node.state == "unlisted") {
    for (const BlockingPod& pod : node.blocking) problems.push_back(problemOfPod(node, pod));
  }
  if (need != nullptr && (problems.empty() || node.otherPods > 0)) problems.push_back(problemOfNode(view, node, *need));
  return problems;
}

std::vector<Ranked> problemsOfNodes(const View& view) {
  std::vector<std::pair<const Node*, Ranked>> found;
  for (const Node& node : view.nodes) {
    for (Ranked& each : problemsOn(view, node)) found.emplace_back(&node, std::move(each));
  }
  // Each problem is told by its most urgent node.
  std::ranges::stable_sort(
      found, {}, [](const auto& each) { return std::pair(each.second.urgency, each.first->state == "held"); });
  std::vector<Ranked> problems;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
  for (auto& [node, each] : found) {
    const auto [place, isNew] =
        places.try_emplace({each.problem.kind, each.problem.owner, each.subject}, problems.size());
    if (isNew) problems.push_back(std::move(each));
    std::vector<std::string>& names = problems[place->second].problem.nodes;
    if (names.empty() || names.back() != node->name) names.push_back(node->name);
  }
  return problems;
}

/// A halt is one problem, about the nodes that failed. It needs a person even when they are gone, and none waits.
void addHalt(const View& view, const std::string& policy, const drain::RollReport& work,
             std::vector<Ranked>& problems) {
  const drain::FailureReport& cause = work.failures.front();
  Problem halt =
      problemOfReason(drain::infoOf(Why::Halted), drain::tenantOf(policy),
                      fmt::format("{} is halted by {}", policy, failureText(cause)), drain::resumeCommand(policy));
  halt.policy = policy;
  const auto takeNodes = [&](Why why) {
    const auto found = std::ranges::find_if(
        problems, [&](const Ranked& each) { return each.problem.kind == toString(why) && each.subject == policy; });
    if (found == problems.end()) return;
    if (halt.nodes.empty()) halt.nodes = std::move(found->problem.nodes);
    problems.erase(found);
  };
  for (const drain::FailureReport& failure : work.failures) {
    const bool isShown = std::ranges::count(view.nodes, failure.node, &Node::name) > 0;
    if (isShown && std::ranges::count(halt.nodes, failure.node) == 0) halt.nodes.push_back(failure.node);
  }
  takeNodes(Why::TurnFailed);
  takeNodes(Why::Halted);
  problems.push_back({std::move(halt), Urgency::Halt});
}

void addWork(const View& view, const std::string& policy, const std::optional<drain::RollReport>& work,
             std::vector<Ranked>& problems) {
  if (work && work->halted && !work->failures.empty()) addHalt(view, policy, *work, problems);
  if (!work || !work->late) return;
  const std::string_view ns = drain::tenantOf(policy);
  problems.push_back({{.kind = "late",
                       .meaning = "Planned work would end after its finishBy",
                       .owner = std::string(ns),
                       .detail = fmt::format("{} has {} of {} nodes left", policy, work->left(), work->total),
                       .advice = "Raise the limit that sets its pace, or move finishBy",
                       .command = ns.empty() ? "drainoctl plan" : fmt::format("drainoctl plan -n {}", asShellWord(ns)),
                       .policy = policy},
                      Urgency::Late});
}

/// A pause needs a person even when it holds no node yet.
void addPause(std::string_view ns, std::vector<Ranked>& problems) {
  const auto isKnown = [&](const Ranked& each) { return each.urgency == Urgency::Pause && each.subject == ns; };
  if (ns.empty() || std::ranges::any_of(problems, isKnown)) return;
  const ReasonInfo& info = drain::infoOf(Why::Paused);
  problems.push_back({problemOfReason(info, "", fmt::format("paused by draino/paused on Namespace {}", ns),
                                      fmt::format(fmt::runtime(info.command), fmt::arg("ns", asShellWord(ns)))),
                      Urgency::Pause, std::string(ns)});
}

void addRejection(const View& view, const Tenant& tenant, std::vector<Ranked>& problems) {
  if (tenant.errors.empty()) return;
  const auto shown = std::span(tenant.errors).first(std::min<std::size_t>(tenant.errors.size(), 3));
  const std::string edit =
      fmt::format("kubectl -n {} edit configmap {}", asShellWord(tenant.ns), asShellWord(view.configName));
  problems.push_back({{"rejected", "The policy is rejected", tenant.ns, fmt::format("{}", fmt::join(shown, ". ")),
                       "Mend the text", tenant.ns.empty() ? "" : edit},
                      Urgency::Rejected});
}

std::optional<Problem> problemOfService(const View& view) {
  const std::string pods =
      view.cluster ? fmt::format("kubectl -n {} get pods", asShellWord(drain::tenantOf(view.cluster->lease))) : "";
  const char* advice = view.cluster ? "Look at its pods" : "Tell the cluster's admin";
  if (view.silence && !view.silence->certain) {
    return Problem{"no-answer", "It is not known whether the service is answering", "", view.silence->cause, advice,
                   pods};
  }
  if (view.cluster && view.cluster->leader.empty()) {
    return Problem{"no-leader", "No replica of draino leads, so no node is drained",
                   "",          "no replica holds the Lease " + view.cluster->lease,
                   advice,      pods};
  }
  if (!view.silence) return std::nullopt;
  return Problem{"no-answer", "The service is not answering", "", view.silence->cause, advice, pods};
}

}  // namespace

std::string failureText(const drain::FailureReport& failure) {
  return fmt::format("{} ({}): {}", failure.node.empty() ? "a node outside the grant" : "node " + failure.node,
                     failure.cause, failure.reason);
}

bool isStuck(const View& view, const Node& node) {
  const bool inService = node.state == "held" || node.state == "pending";
  return (!inService || !node.blocking.empty()) && !problemsOn(view, node).empty();
}

std::vector<Problem> problemsOf(const View& view) {
  std::vector<Ranked> ranked = problemsOfNodes(view);
  if (std::optional<Problem> problem = problemOfService(view))
    ranked.push_back({std::move(*problem), Urgency::Service});
  if (!view.unknownNamespace.empty()) {
    ranked.push_back({{"no-namespace", "There is no such namespace", "",
                       "there is no namespace " + model::quote(view.unknownNamespace), "Check the name after -n",
                       "kubectl get namespaces"},
                      Urgency::Service});
  }
  if (view.cluster && view.cluster->paused) addPause(drain::tenantOf(view.cluster->lease), ranked);
  for (const Tenant& tenant : view.tenants) {
    addPause(tenant.pausedBy, ranked);
    for (const Policy& policy : tenant.policies)
      addWork(view, policy.id, policy.roll ? policy.roll : policy.plannedWork, ranked);
    addWork(view, model::requestPolicyId(tenant.ns), tenant.requestWork, ranked);
    addRejection(view, tenant, ranked);
  }
  std::ranges::stable_sort(ranked, [](const Ranked& a, const Ranked& b) {
    return std::pair(a.urgency, b.problem.nodes.size()) < std::pair(b.urgency, a.problem.nodes.size());
  });
  std::vector<Problem> problems;
  problems.reserve(ranked.size());
  for (Ranked& each : ranked) problems.push_back(std::move(each.problem));
  return problems;
}

}  // namespace draino::status
