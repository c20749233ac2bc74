// Declares how each compound value of a policy is read and written.
#pragma once

#include <optional>
#include <string_view>

#include "draino/model/text.hpp"
#include "draino/policy/policy.hpp"
#include "reader.hpp"

/// The readers and writers of the keys whose values have parts.
namespace draino::policy {

model::Result<bool> parseSwitch(std::string_view text);
model::Result<std::string> parsePolicyName(std::string_view text);

/// In any of its forms. `*` gives one with no requirements.
model::Selector readSelector(Reader& reader, const yaml::Node& node);
void readNodeSelector(Reader& reader, const yaml::Node& node, Policy& policy);
void readNodeLabels(Reader& reader, const yaml::Node& node, Policy& policy);
yaml::Node writeSelector(const model::Selector& selector);

void readConditions(Reader& reader, const yaml::Node& node, Policy& policy);
void readTaints(Reader& reader, const yaml::Node& node, Policy& policy);

void readRoll(Reader& reader, const yaml::Node& node, Policy& policy);
void readMaxNodeAge(Reader& reader, const yaml::Node& node, Policy& policy);
void readOutdated(Reader& reader, const yaml::Node& node, Policy& policy);
yaml::Node writeOutdated(const Policy& policy);
void readAfterDrain(Reader& reader, const yaml::Node& node, Policy& policy);
void readSettleTimeout(Reader& reader, const yaml::Node& node, Policy& policy);
void readLoadBalancerDelay(Reader& reader, const yaml::Node& node, Policy& policy);
void readQuarantine(Reader& reader, const yaml::Node& node, Policy& policy);
yaml::Node writeQuarantine(const Policy& policy);
model::Result<std::size_t> parseCanary(std::string_view text);
void readWaveLabel(Reader& reader, const yaml::Node& node, Policy& policy);
void readSoak(Reader& reader, const yaml::Node& node, Policy& policy);
void readWaitForJobs(Reader& reader, const yaml::Node& node, Policy& policy);
void readAfter(Reader& reader, const yaml::Node& node, Policy& policy);
void readFinishBy(Reader& reader, const yaml::Node& node, Policy& policy);

void readHoldOnAlerts(Reader& reader, const yaml::Node& node, Policy& policy);

void readProtectedAnnotations(Reader& reader, const yaml::Node& node, Policy& policy);
void readProtectedPods(Reader& reader, const yaml::Node& node, Policy& policy);
/// Each part may be null. `scans` is as for PatternPool::get.
PodRule readPodRuleParts(Reader& reader, const yaml::Node* namespaces, const yaml::Node* selector,
                         const yaml::Node* nameRegex, std::size_t scans);
yaml::Node writePodRule(const PodRule& rule);
void readRecyclePods(Reader& reader, const yaml::Node& node, Policy& policy);
yaml::Node writeRecycleRule(const RecycleRule& rule);

void readScratchVolumes(Reader& reader, const yaml::Node& node, Policy& policy);

std::vector<Window> readWindowList(Reader& reader, const yaml::Node& node);
void readWindows(Reader& reader, const yaml::Node& node, Policy& policy);
yaml::Node writeWindow(const Window& window);

/// Text cut at the first separator, both sides trimmed.
struct Halves {
  std::string_view before;
  std::optional<std::string_view> after;
};

inline Halves cutAt(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {model::trim(text), std::nullopt};
  return {model::trim(text.substr(0, at)), model::trim(text.substr(at + 1))};
}

inline bool isWord(const yaml::Node& node, std::string_view word) {
  return node.isScalar() && model::lowerCase(model::trim(node.text)) == word;
}

/// Tools that read YAML 1.1 rewrite a bare `off` as `false`.
inline bool isOff(const yaml::Node& node) {
  return isWord(node, "off") || isWord(node, "never") || isWord(node, "false");
}

inline bool isOffOrNo(const yaml::Node& node) {
  return isOff(node) || isWord(node, "no") || isWord(node, "none");
}

template <class Items, class Write>
yaml::Node writeList(const Items& items, Write write) {
  yaml::Node list = yaml::Node::list();
  for (const auto& item : items) list.children.push_back(write(item));
  return list;
}

}  // namespace draino::policy
