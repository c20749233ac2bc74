// The part of the Stage that carries out the calls of actions.

#include "stage.hpp"

namespace draino::scenarios {

std::string Stage::remediationKind() const {
  for (const policy::Action& action : settings_.actions) {
    if (action.create) return action.create->madeKind();
  }
  return {};
}

void Stage::putMaintenanceLease(const std::string& node, const std::string& holder, model::Duration duration,
                                model::Duration ahead) {
  engine->put(
      maintenanceLeases[node] = {node, holder + model::formatTimestamp(now.wall), holder, now.wall + ahead, duration});
}

void Stage::send(const model::RepairCall& call) {
  if (call.carriesOutAction()) readPods(call.node);
  engine->finished(call, engine->stillWanted(call) ? apply(call) : model::Outcome{model::Outcome::Kind::Withdrawn});
}

model::Outcome Stage::apply(const model::RepairCall& call) {
  using enum model::RepairCall::Kind;
  if (!callRefusal.empty()) {
    note(call.node + " call refused");
    return {.kind = model::Outcome::Kind::Refused, .message = callRefusal, .lasting = true};
  }
  switch (call.kind) {
    case DeleteNode:
      note(call.node + " deleted");
      engine->remove(nodes.extract(call.node).mapped());
      break;
    case CreateRemediation:
      note(call.node + " remediation made");
      engine->put(remediations[call.node] = {.kind = remediationKind(),
                                             .node = call.node,
                                             .uid = call.repairId,
                                             .repairId = call.repairId,
                                             .name = call.node});
      break;
    case TimeOutRemediation:
      note(call.node + " remediation timed out");
      remediations.at(call.node).timedOut = true;
      engine->put(remediations.at(call.node));
      break;
    case DeleteRemediation:
      note(call.node + " remediation deleted");
      remediations.at(call.node).deleting = true;
      remediationsHaveFinalizers ? engine->put(remediations.at(call.node))
                                 : engine->remove(remediations.extract(call.node).mapped());
      break;
    case TakeLease:
      note(call.node + " lease taken");
      putMaintenanceLease(call.node, settings_.leaseName(), model::MaintenanceLease::kOwnDuration);
      break;
    case ReleaseLease:
      note(call.node + " lease given up");
      engine->remove(maintenanceLeases.extract(call.node).mapped());
      break;
  }
  return {};
}

}  // namespace draino::scenarios
