// The part of the Stage that carries out the calls of actions.

#include "stage.hpp"

namespace draino::scenarios {

std::string Stage::remediationKind() const {
  for (const policy::Action& action : settings_.actions) {
    if (action.create) return action.create->madeKind();
  }
  return {};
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
      engine->put(remediations[call.node] = {remediationKind(), call.node, call.repairId, call.repairId});
      break;
    case TimeOutRemediation:
      note(call.node + " remediation timed out");
      remediations.at(call.node).timedOut = true;
      engine->put(remediations.at(call.node));
      break;
    case DeleteRemediation:
      note(call.node + " remediation deleted");
      engine->remove(remediations.extract(call.node).mapped());
      break;
  }
  return {};
}

}  // namespace draino::scenarios
