#include <fmt/format.h>

#include <algorithm>

#include "cluster/ask.hpp"
#include "cluster/cluster_data.hpp"
#include "command.hpp"
#include "commands/drain/drain_output.hpp"
#include "draino/kube/remediation.hpp"
#include "draino/model/text.hpp"
#include "output/display.hpp"
#include "output/plan_output.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kDrainUsage = R"(Usage: drainoctl drain NODE... --reason TEXT [FLAG...]
       drainoctl drain -l SELECTOR --reason TEXT [FLAG...]

Asks the service for planned drains, and follows them. Once the request is made, Ctrl-C stops nothing.
A node stays drained until drainoctl release, or with --then until the action has worked.
The exit status is 1 if a node is blocked, holds a pod that would stay or fails its turn, or if --timeout passes.

Examples:
  drainoctl drain n7 --reason "disk swap"
  drainoctl drain -l rack=r12 --reason firmware --then reboot
  drainoctl drain -n payments n7 --reason "new driver" --dry-run
)";

constexpr model::Duration kDrainPoll = std::chrono::milliseconds(500);
// Long enough for an API server to restart.
constexpr auto kLongestBlindness = std::chrono::minutes(2);

model::Result<model::DrainRequest> requestOf(const Invocation& call) {
  const options::CommandLine& line = call.line;
  model::DrainRequest request{.reason = std::string(model::trim(line.last("reason"))),
                              .id = newQuestionId(),
                              .evict = {line.isOn("evict-daemonset-pods"), line.isOn("evict-statefulset-pods"),
                                        line.isOn("evict-emptydir-pods"), line.isOn("evict-unreplicated-pods")}};
  if (request.reason.empty())
    return model::Error{"drain needs --reason, which the node's events and history will show"};
  if (request.reason.size() > model::kLongestRequestReason) {
    return model::Error{fmt::format("--reason takes up to {} bytes", model::kLongestRequestReason)};
  }
  if (line.all("then").size() > 1) return model::Error{"--then takes one action"};
  if (!line.all("then").empty()) {
    const auto then = policy::parseActionName(line.last("then"));
    if (!then) return model::Error{"--then: " + then.error().message};
    request.then = *then;
  }
  for (const std::string& arg : call.serviceArgs) {
    const std::string flag = arg.substr(0, arg.find('='));
    if (flag == "--namespace" || flag == "--leader-election-token-name" || flag == "--config-name" ||
        flag == "--master")
      continue;
    return model::Error{model::printable(flag) + " is the service's to set, and cannot be part of a request"};
  }
  return request;
}

/// As far as the user may read the service's Lease.
std::optional<model::Error> checkService(const Invocation& call, Source& source, const model::DrainRequest& request) {
  const auto service = readService(call, source);
  if (!service) return std::nullopt;
  const auto now = std::chrono::floor<model::Duration>(std::chrono::system_clock::now());
  if (service->notes.empty() && (!service->lease || !isHeld(*service->lease, now))) {
    call.console.err << "drainoctl: warning: no replica holds the Lease " << service->leaseName
                     << "; if none runs, the request waits\n";
  }
  if (request.then.empty() || service->flagsFrom != Service::FlagsFrom::Lease) return std::nullopt;
  const auto refusal = policy::refusalOfAction(request.then, {}, {}, service->settings);
  if (refusal) return model::Error{"--then: " + *refusal};
  const std::optional<policy::RemediationTemplate>& from = service->settings.action(request.then)->create;
  if (!from || source.serves(kube::RemediationApi(from->apiVersion, from->remediationKind(), from->ns).kind()))
    return std::nullopt;
  return model::Error{"--then: the cluster has no kind " + from->remediationKind()};
}

model::Result<std::vector<plan::NodeForecast>> forecastRequest(const Invocation& call, Source& source,
                                                               const std::set<std::string>& names,
                                                               const model::DrainRequest& request) {
  auto data = readClusterData(call, source, true);
  if (!data && !mayAskService(call, source)) return data.error();
  if (!data) {
    auto answer = askService(call, source, {.id = request.id, .nodes = names, .request = request});
    if (!answer) return answer.error();
    return std::move(answer->nodes);
  }
  for (model::Node& node : data->inputs.nodes) {
    if (names.contains(node.name)) node.maintenance.request = request;
  }
  std::vector<plan::NodeForecast> nodes = plan::forecast(data->inputs).nodes;
  std::erase_if(nodes, [&](const plan::NodeForecast& node) { return !names.contains(node.report.name); });
  return nodes;
}

Exit tryDrain(const Invocation& call, Source& source, const NodeChoice& choice, const model::DrainRequest& request) {
  NodeAccess access(call, source);
  const auto found = access.look(choice);
  if (!found) return call.trouble(found.error().message);
  const char* where = access.asTenant() ? " in the grant" : "";
  for (const std::string& name : choice.names) {
    if (findStanding(*found, name) == nullptr) return call.trouble("there is no node " + model::quote(name) + where);
  }
  if (found->empty()) return call.trouble(fmt::format("no node{} matches -l", where));
  const auto nodes = forecastRequest(call, source, namesOf(*found), request);
  if (!nodes) return call.trouble(nodes.error().message);
  if (call.json) {
    yaml::Node list = yaml::Node::list();
    for (const plan::NodeForecast& node : *nodes) list.children.push_back(nodePlanAsJson(node));
    call.console.out << yaml::toJson(yaml::Node::map().add("nodes", std::move(list)), 2) << '\n';
  } else {
    printNodePlans(*nodes, call.console);
    call.console.out << '\n';
    printObstacles(*nodes, call.console);
    call.console.out << "This was a dry run: nothing was asked.\n";
  }
  return std::ranges::all_of(*nodes, [](const auto& node) { return node.obstacle.empty(); }) ? Exit::Fine
                                                                                             : Exit::Finding;
}

Exit follow(const Invocation& call, Source& source, DrainProgress& progress, const model::DrainRequest& request,
            model::Duration timeout) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point started = Clock::now();
  Clock::time_point lastSeen = started;
  DrainDisplay display(call.console);
  source.follow();
  while (true) {
    const std::optional<model::Error> fault = progress.update();
    if (!fault) lastSeen = Clock::now();
    if (Clock::now() > lastSeen + kLongestBlindness) {
      return call.trouble("the request stands, but cannot be followed: " + fault.value().message);
    }
    if (!call.json) display.show(progress.nodes(), fault ? fault->message : "");
    const bool timedOut = timeout > model::Duration::zero() && Clock::now() >= started + timeout;
    if (progress.isOver() || timedOut) break;
    source.idle(kDrainPoll);
  }
  printDrainResult(call, request, progress.nodes(), !progress.isOver());
  const auto done = [](const FollowedNode& node) { return node.outcome == FollowedNode::Outcome::Done; };
  return std::ranges::all_of(progress.nodes(), done) ? Exit::Fine : Exit::Finding;
}

Exit runDrain(const Invocation& call) {
  const auto choice = NodeChoice::of(call);
  if (!choice) return call.trouble(choice.error().message);
  if (choice->empty()) return call.trouble("drain needs the name of a node, or -l SELECTOR");
  const auto request = requestOf(call);
  if (!request) return call.trouble(request.error().message);
  const auto timeout = model::parseDuration(call.line.last("timeout", "0"));
  if (!timeout) return call.trouble("--timeout: " + timeout.error().message);
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  if (const auto fault = checkService(call, **source, *request)) return call.trouble(fault->message);
  if (call.line.isOn("dry-run")) return tryDrain(call, **source, *choice, *request);

  NodeAccess access(call, **source);
  const auto asked = access.request(*choice, *request);
  if (!asked) return call.trouble(asked.error().message);
  DrainProgress progress(call, **source, access, *request, namesOf(*asked));
  if (!call.line.isOn("no-wait")) return follow(call, **source, progress, *request, *timeout);
  if (call.json) {
    printDrainResult(call, *request, progress.nodes(), false);
  } else {
    call.console.out << fmt::format("Asked for {}. To follow: drainoctl status --watch\n",
                                    counted(asked->size(), "drain", "drains"));
  }
  return Exit::Fine;
}

}  // namespace

Command drainCommand() {
  using Shape = options::Flag::Shape;
  const std::string admins = "Flags for admins, for this request alone";
  return {"drain",
          "Ask the service to drain nodes, and follow that",
          kDrainUsage,
          {{"reason", Shape::Value, "Why; the node's events and history show it", "TEXT"},
           selectorFlag(),
           {"then", Shape::Value, "Run this action on each drained node, and put the node back", "ACTION"},
           {"timeout", Shape::Value, "Stop following after this long; the request stands", "DURATION"},
           {"no-wait", Shape::Switch, "Return once the request is made"},
           {"dry-run", Shape::Switch, "Print the plan, and ask for nothing"},
           {"evict-daemonset-pods", Shape::Switch, "Evict pods of DaemonSets", "", admins},
           {"evict-statefulset-pods", Shape::Switch, "Evict pods of StatefulSets", "", admins},
           {"evict-emptydir-pods", Shape::Switch, "Evict pods with emptyDir volumes", "", admins},
           {"evict-unreplicated-pods", Shape::Switch, "Evict pods that have no controller", "", admins}},
          runDrain,
          false};
}

}  // namespace draino::cli
