// The part of the Stage that patches pods.

#include <fmt/format.h>

#include "draino/model/names.hpp"
#include "stage.hpp"

namespace draino::scenarios {

void Stage::send(const model::PodPatch& patch) {
  engine->finished(patch, engine->stillWanted(patch) ? apply(patch) : model::Outcome{model::Outcome::Kind::Withdrawn});
}

model::Outcome Stage::apply(const model::PodPatch& patch) {
  namespace names = model::names;
  using enum model::PodPatch::Kind;
  const std::string key = patch.pod->ns() + '/' + patch.pod->name;
  if (!podPatchRefusal.empty() && (patch.kind == Detach || !podPatchRefusal.starts_with("owner"))) {
    note("patch refused " + key);
    return {.kind = model::Outcome::Kind::Refused, .message = podPatchRefusal, .lasting = true};
  }
  model::Pod pod = pods.at(key);
  model::PodShape shape = *pod.shape;
  model::Labels labels = *pod.labels;
  model::Labels annotations = *pod.annotations.kept();
  switch (patch.kind) {
    case Detach:
      note("detach " + key);
      shape.controllerName = model::deploymentOf(pod);
      shape.controllerKind = "Deployment";
      shape.controllerUid = patch.deploymentUid;
      shape.detachment = patch.detachment;
      labels.erase(names::kPodTemplateHash);
      annotations.set(std::string(names::kDetached), "{}");
      break;
    case Attach:
      shape.controllerKind = "ReplicaSet";
      shape.controllerName = shape.detachment.value().replicaSet;
      shape.controllerUid = shape.detachment.value().replicaSetUid;
      labels.set(std::string(names::kPodTemplateHash), shape.detachment.value().hash);
      [[fallthrough]];
    case RemoveDetachment:
      note((patch.kind == Attach ? "attach " : "unmark ") + key);
      shape.detachment.reset();
      annotations.erase(names::kDetached);
      break;
    case RequestEviction:
      note(fmt::format("ask {} by {}", key, model::formatTimestamp(patch.deadline).substr(11, 8)));
      annotations.set(std::string(names::kEvictionRequested), patch.requestId);
      annotations.set(std::string(names::kEvictionDeadline), model::formatTimestamp(patch.deadline));
      break;
    case WithdrawRequest:
      note("withdraw " + key);
      for (const auto name : {names::kEvictionRequested, names::kEvictionDeadline, names::kEvictionReady})
        annotations.erase(name);
      break;
  }
  pod.shape = model::Shared(std::move(shape));
  pod.labels = model::Shared(std::move(labels));
  pod.annotations = model::Shared(std::move(annotations));
  putPod(std::move(pod));
  return {};
}

}  // namespace draino::scenarios
