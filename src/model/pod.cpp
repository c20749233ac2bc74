#include "draino/model/pod.hpp"

#include <charconv>
#include "draino/model/names.hpp"

namespace draino::model {
namespace {

/// Only the canonical form counts: no plus sign and no leading zero.
std::optional<std::int64_t> taintNumber(const std::string& text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

std::string_view withoutHash(std::string_view replicaSet, const std::string& hash) {
  return replicaSet.ends_with('-' + hash) ? replicaSet.substr(0, replicaSet.size() - hash.size() - 1) : "";
}

}  // namespace

bool Toleration::tolerates(const Taint& taint) const {
  if ((!effect.empty() && effect != taint.effect) || (!key.empty() && key != taint.key)) return false;
  if (anyValue) return true;
  if (comparison == Comparison::Equal) return value == taint.value;
  const auto own = taintNumber(value);
  const auto theirs = taintNumber(taint.value);
  if (!own || !theirs) return false;
  return (comparison == Comparison::Greater && *theirs > *own) || (comparison == Comparison::Less && *theirs < *own);
}

bool isDetached(const Pod& pod) {
  const std::string& kind = pod.shape->controllerKind;
  return pod.shape->detachment && (kind == "Deployment" || kind.empty());
}

std::string_view deploymentOf(const Pod& pod) {
  const PodShape& shape = *pod.shape;
  if (shape.controllerKind == "Deployment") return shape.controllerName;
  if (isDetached(pod)) return withoutHash(shape.detachment->replicaSet, shape.detachment->hash);
  const std::string* hash = pod.labels->find(names::kPodTemplateHash);
  return shape.controllerKind == "ReplicaSet" && hash != nullptr ? withoutHash(shape.controllerName, *hash) : "";
}

std::string workloadName(const Pod& pod) {
  if (const std::string_view name = deploymentOf(pod); !name.empty()) return "Deployment/" + std::string(name);
  const PodShape& shape = *pod.shape;
  return shape.controllerKind.empty() ? "Pod/" + pod.name : shape.controllerKind + '/' + shape.controllerName;
}

}  // namespace draino::model
