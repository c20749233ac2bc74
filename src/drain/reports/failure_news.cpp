#include "reports/failure_news.hpp"

#include <fmt/format.h>
#include <utility>

#include "turns/concerns.hpp"

namespace draino::drain {

std::string idOfFailedRepair(const model::Node& node) {
  if (!node.record || (node.record->step != model::kFailed && node.record->step != model::kQuarantined)) return {};
  return fmt::format("{}-{:x}-{}-{}", node.uid, node.record->cordonedAt.time_since_epoch().count(),
                     model::toString(node.record->state), node.record->step);
}

void FailureNews::takeOver() {
  told_.clear();
  due_ = tookOver_ = true;
}

void FailureNews::tellOfFailedRepairs() {
  for (const std::string& name : service_.inProgress) {
    const model::Node& node = *service_.cluster.node(name)->node;
    const model::Record* record = service_.cluster.ownRecord(node);
    if (record == nullptr || idOfFailedRepair(node).empty()) continue;
    outbox_.stateChanges.push_back({idOfFailedRepair(node), name, record->policy,
                                    std::string(model::toString(record->state)), record->step,
                                    service_.progressOf(name)->currentReport().describe()});
  }
}

void FailureNews::run() {
  if (std::exchange(tookOver_, false)) tellOfFailedRepairs();
  if (!std::exchange(due_, false)) return;
  const ServiceView view(service_);
  const std::set<std::string> before = std::exchange(told_, {});
  for (const auto& [policy, failures] : service_.failures.all()) {
    if (!model::isRequestPolicy(policy) && view.actingPolicy(policy) == nullptr) continue;
    const auto tell = [&, &ofPolicy = policy](Notice::Kind kind, const char* state, const Failure& failure,
                                              const std::string& text) {
      const std::string id = fmt::format("{}-{}-{}", failure.id, state, ofPolicy);
      told_.insert(id);
      if (before.contains(id)) return;
      outbox_.notices.push_back({kind, failure.node, ofPolicy, text});
      outbox_.stateChanges.push_back({id, failure.node, ofPolicy, state, failure.cause, text});
    };
    for (const auto& [order, failure] : failures)
      tell(Notice::Kind::TurnFailed, "failed", failure,
           describeWithPods({Why::TurnFailed, failure.reason}, failure.pods, std::nullopt));
    if (const Failure* cause = causeOfHalt(view, policy))
      tell(Notice::Kind::WorkHalted, "halted", *cause,
           "planned work is " + describeHalt(view, policy, *cause, std::nullopt));
  }
}

}  // namespace draino::drain
