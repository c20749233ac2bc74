#include "draino/policy/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"

namespace draino::policy {

std::string ConditionTrigger::text() const {
  const std::string wait = duration == model::Duration::zero() ? "" : "," + model::formatDuration(duration);
  return fmt::format("{}={}{}", type, model::toString(status), wait);
}

bool TaintTrigger::matches(const model::Taint& taint) const {
  return taint.key == key && (!value || taint.value == *value) && (!effect || taint.effect == *effect);
}

std::string TaintTrigger::text() const {
  return key + (value ? "=" + *value : "") + (effect ? ":" + *effect : "");
}

bool AnnotationRule::matches(const model::PodAnnotations& annotations) const {
  return value ? annotations.has(key, *value) : annotations.has(key);
}

std::string AnnotationRule::text() const {
  return value ? key + "=" + *value : key;
}

bool PodRule::coversNamespace(std::string_view ns) const {
  const auto lists = [&](const auto& names) { return std::ranges::find(names, ns) != names.end(); };
  return (includeNamespaces.empty() || lists(includeNamespaces)) && !lists(excludeNamespaces);
}

bool PodRule::matches(const model::Pod& pod) const {
  return coversNamespace(pod.ns()) && selector.matches(*pod.labels) && (!nameRegex || nameRegex->foundInName(pod.name));
}

std::string PodRule::text() const {
  std::vector<std::string> parts;
  if (!includeNamespaces.empty()) parts.push_back(fmt::format("namespace {}", fmt::join(includeNamespaces, "|")));
  if (!excludeNamespaces.empty()) parts.push_back(fmt::format("not namespace {}", fmt::join(excludeNamespaces, "|")));
  if (!selector.requirements.empty()) parts.push_back("selector " + model::formatSelector(selector));
  if (nameRegex) parts.push_back("name " + nameRegex->text());
  return parts.empty() ? "every pod" : fmt::format("{}", fmt::join(parts, ", "));
}

bool Policy::selects(const model::Labels& nodeLabels) const {
  return nodeSelector.matches(nodeLabels) && (!nodeLabelExpr || nodeLabelExpr->matches(nodeLabels));
}

std::string Policy::waveOf(const model::Labels& nodeLabels) const {
  const std::string* value = nodeLabels.find(waveLabel);
  return value == nullptr ? std::string() : *value;
}

std::optional<model::Duration> Policy::recycleAge(const model::Pod& pod) const {
  std::optional<model::Duration> least;
  for (const RecycleRule& rule : recyclePods) {
    if (rule.pods.matches(pod)) least = std::min(least.value_or(rule.maxAge), rule.maxAge);
  }
  return least;
}

std::optional<std::string> Policy::protects(const model::Pod& pod) const {
  for (const AnnotationRule& rule : protectedPodAnnotations) {
    if (rule.matches(pod.annotations)) return "annotation " + model::printable(rule.text());
  }
  for (const PodRule& rule : protectedPods) {
    if (rule.matches(pod)) return "protectedPods (" + model::printable(rule.text()) + ")";
  }
  return std::nullopt;
}

}  // namespace draino::policy
