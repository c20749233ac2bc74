#include "draino/plan/answerer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "audit_tally.hpp"
#include "draino/model/text.hpp"
#include "node_command.hpp"
#include "node_forecast.hpp"
#include "rolls/tenant_forecast.hpp"
#include "work_command.hpp"

namespace draino::plan {
namespace {

constexpr std::size_t kMostAnsweredNodes = 100;
constexpr std::size_t kMostAnsweredMoves = 1'000;
constexpr std::size_t kMostAnsweredPodsPerNode = 50;
constexpr std::size_t kMostAnsweredFindings = 100;
constexpr std::size_t kMostAnsweredDiagnostics = 5;
constexpr std::size_t kMostTallySize = 20'000;

/// The list may be cut, so the pods that need a person come first.
void keepWorstPods(NodeForecast& node) {
  if (node.pods.size() <= kMostAnsweredPodsPerNode) return;
  std::ranges::stable_partition(node.pods,
                                [](const PodForecast& pod) { return pod.report.occupies && pod.destination.empty(); });
  node.morePods = node.pods.size() - kMostAnsweredPodsPerNode;
  node.pods.resize(kMostAnsweredPodsPerNode);
  node.pods.shrink_to_fit();
}

}  // namespace

class Answerer::Impl {
 public:
  Impl(const drain::Engine& engine, const policy::Settings& settings, const std::string& ns, Question question)
      : engine_(engine),
        settings_(settings),
        ns_(ns),
        question_(std::move(question)),
        answer_{question_.id},
        tally_(settings.allowPodPatch),
        inForce_(ns, drain::Preview::Reader::Tenant) {
    if (std::optional<model::DrainRequest>& asked = question_.request) {
      asked->id = question_.id;
      asked->ns = ns;
    }
    if (WorkCommand::answers(question_.command)) {
      work_.emplace(engine, ns_, question_);
      return;
    }
    if (question_.command == Question::Command::Moves) {
      moves_.emplace(engine, settings.limits, ns_);
      return;
    }
    if (NodeCommand::answers(question_.command)) {
      command_.emplace(engine, ns_, question_);
      return;
    }
    for (const std::string& node : question_.nodes) {
      // The same words whether or not it exists.
      if (!engine.isVisibleTo(ns, node)) {
        answer_.refusal =
            fmt::format("--node: {} is neither granted to {} nor runs one of its pods", model::quote(node), ns);
      }
    }
    if (const auto assumed = parseAssumedTimes(question_.assume); !assumed)
      answer_.refusal = "--assume: " + assumed.error().message;
    if (question_.config && answer_.refusal.empty()) tryConfig(settings);
    inForce_.suppose(question_.nodes, question_.request);
    done_ = !answer_.refusal.empty() || !answer_.errors.empty();
  }

  bool advance() {
    if (work_) return work_->advance();
    if (forecaster_) return forecaster_->advance();
    return lookAtNextNode() || beginForecast();
  }

  Answer finish() {
    if (work_) return work_->finish();
    if (!answer_.refusal.empty() || !answer_.errors.empty()) return std::move(answer_);
    answer_.partial = !done_;
    if (answer_.partial) {
      answer_.notes.emplace_back(
          "this is about some of the nodes only, as the service bounds its work on one question");
    }
    if (command_) {
      command_->finish(answer_);
    } else if (!moves_) {
      question_.command == Question::Command::Plan ? finishPlan() : finishAudit();
    }
    return std::move(answer_);
  }

 private:
  void tryConfig(const policy::Settings& settings) {
    drain::TenantConfig config =
        drain::readTenant({.ns = ns_, .data = std::move(*question_.config)}, std::nullopt, settings);
    for (std::size_t index = 0; index < kMostAnsweredDiagnostics; ++index) {
      if (index < config.errors.size()) answer_.errors.push_back(config.errors[index].text());
      if (index < config.warnings.size()) answer_.notes.push_back("-f: " + config.warnings[index].text());
    }
    counting_ = question_.command == Question::Command::Plan && !config.policies.empty();
    after_.tenants[ns_].config = {.policies = config.policies, .workloads = config.workloads};
    tried_.emplace(ns_, drain::Preview::Reader::Tenant, std::move(config));
    tried_->suppose(question_.nodes);
  }

  bool lookAtNextNode() {
    if (done_ || tally_.size() > kMostTallySize || after_.nodes.size() >= kMostAnsweredNodes ||
        before_.nodes.size() >= kMostAnsweredNodes || answer_.moves.size() >= kMostAnsweredMoves) {
      return false;
    }
    cursor_ = engine_.nodeAfter(cursor_).value_or("");
    if (cursor_.empty()) {
      done_ = !std::exchange(counting_, false);
    } else if (command_) {
      command_->lookAt(cursor_);
    } else if (moves_) {
      if (std::optional<Move> move = moves_->moveOf(cursor_)) answer_.moves.push_back(std::move(*move));
    } else if (counting_) {
      engine_.countSelected(*tried_, cursor_);
    } else if (question_.command == Question::Command::Plan) {
      planNode();
    } else if (const auto pods = engine_.audit(tried_ ? *tried_ : inForce_, cursor_)) {
      tally_.addNode(cursor_, *pods);
    }
    return !done_;
  }

  bool beginForecast() {
    if (question_.command != Question::Command::Plan || question_.request || !answer_.refusal.empty() ||
        !answer_.errors.empty())
      return false;
    drain::TenantConfig config = tried_ ? after_.tenants.at(ns_).config : engine_.configOf(ns_);
    if (std::ranges::none_of(config.policies, hasWorkToForecast)) return false;
    forecaster_.emplace(engine_, settings_, ns_, std::move(config), *parseAssumedTimes(question_.assume));
    return true;
  }

  void planNode() {
    if (question_.request && !question_.nodes.contains(cursor_)) return;
    if (auto preview = engine_.preview(tried_ ? *tried_ : inForce_, cursor_)) {
      keepWorstPods(after_.nodes.emplace_back(forecastOf(std::move(*preview))));
      noteIfGranted(cursor_);
      for (const PodForecast& pod : after_.nodes.back().pods) {
        if (!pod.destination.empty()) answer_.grantedNodes.insert(pod.destination);
      }
    }
    if (auto preview = tried_ ? engine_.preview(inForce_, cursor_) : std::nullopt) {
      NodeForecast& node = before_.nodes.emplace_back();
      node.report.name = cursor_;
      node.action = forecastOf(std::move(*preview)).action;
      noteIfGranted(cursor_);
    }
  }

  void noteIfGranted(const std::string& node) {
    if (engine_.isGranted(ns_, node)) answer_.grantedNodes.insert(node);
  }

  void finishPlan() {
    drain::TenantReport report = engine_.tenantReport(ns_);
    // A namespace that only says how its pods move needs no grant.
    if (tried_ ? !after_.tenants[ns_].config.policies.empty() : !report.policies.empty()) {
      answer_.notes.insert(answer_.notes.end(), report.problems.begin(), report.problems.end());
      if (!tried_) answer_.notes.insert(answer_.notes.end(), report.errors.begin(), report.errors.end());
    }
    if (tried_ && done_) {
      before_.tenants[ns_] = {.config = engine_.configOf(ns_), .report = std::move(report)};
      after_.tenants[ns_].report.policies = tried_->triedPolicies();
      answer_.changes = changesBetween(before_, after_);
    }
    if (after_.nodes.size() > 1 && (tried_ || !question_.nodes.empty())) {
      answer_.notes.emplace_back("each node is judged alone, against the limits and the room as they are now");
    }
    if (forecaster_) forecaster_->finish(answer_);
    numberTurns(after_.nodes, answer_.rolls);
    answer_.nodes = std::move(after_.nodes);
    // Those that decide the exit status come first, as the answer may be cut.
    std::ranges::stable_sort(answer_.nodes, {}, [&](const NodeForecast& node) {
      return std::pair(!question_.nodes.contains(node.report.name), node.obstacle.empty());
    });
  }

  void finishAudit() {
    answer_.audit = tally_.finish(kMostAnsweredFindings);
    std::ranges::copy(answer_.audit.notes, std::back_inserter(answer_.notes));
    std::erase_if(answer_.audit.stuckNodes, [&](const std::string& node) { return !engine_.isVisibleTo(ns_, node); });
    if (const std::size_t all = tally_.findings(); all > kMostAnsweredFindings) {
      answer_.notes.push_back(fmt::format("these are the worst of {} workloads", all));
    }
  }

  const drain::Engine& engine_;
  const policy::Settings& settings_;
  std::string ns_;
  Question question_;
  Answer answer_;
  AuditTally tally_;
  drain::Preview inForce_;
  std::optional<drain::Preview> tried_;
  std::optional<NodeCommand> command_;
  std::optional<WorkCommand> work_;
  std::optional<MoveFinder> moves_;
  std::optional<TenantForecaster> forecaster_;
  Forecast before_;
  Forecast after_;
  std::string cursor_;
  /// The first of two passes over the nodes.
  bool counting_ = false;
  bool done_ = false;
};

Answerer::Answerer(const drain::Engine& engine, const policy::Settings& settings, const std::string& ns,
                   Question question)
    : impl_(std::make_unique<Impl>(engine, settings, ns, std::move(question))) {}

Answerer::~Answerer() = default;

bool Answerer::advance() {
  return impl_->advance();
}

Answer Answerer::finish() {
  return impl_->finish();
}

}  // namespace draino::plan
