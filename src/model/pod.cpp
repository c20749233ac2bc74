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
  const std::string_view owner = pod.shape->controllerName;
  if (pod.shape->controllerKind == "Deployment") return owner;
  const std::string* hash = pod.labels->find(names::kPodTemplateHash);
  if (pod.shape->controllerKind != "ReplicaSet" || hash == nullptr || !owner.ends_with('-' + *hash)) return {};
  return owner.substr(0, owner.size() - hash->size() - 1);
}

}  // namespace draino::model
