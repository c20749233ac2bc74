// The keys of planned work, and of what follows a drain.

#include <fmt/format.h>

#include <algorithm>

#include "values/values.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kMostActions = 8;

model::Result<std::string> parseRollName(std::string_view text) {
  text = model::trim(text);
  if (!text.empty() && !model::checkLabelValue(text) && !parseSwitch(text)) return std::string(text);
  return model::Error{model::quote(text) + " is not a name for the roll: up to 63 letters, digits, '-', '_' or '.'"};
}

model::Result<std::size_t> parseFaultCount(std::string_view text) {
  const auto count = model::parseShare(text);
  if (count && !count->percent && count->amount > 0 && count->amount <= model::kLongestHistory) return count->amount;
  return model::Error{fmt::format("after is {}, and must be from 1 to {}, the length of a node's history",
                                  model::quote(text), model::kLongestHistory)};
}

}  // namespace

void readRoll(Reader& reader, const yaml::Node& node, Policy& policy) {
  if (!isOffOrNo(node)) reader.into(policy.roll, node, parseRollName);
}

void readMaxNodeAge(Reader& reader, const yaml::Node& node, Policy& policy) {
  if (isOff(node) || !reader.into(policy.maxNodeAge, node, model::parseDuration)) return;
  if (*policy.maxNodeAge == model::Duration::zero()) {
    reader.error(node.offset, "an age of 0 would drain every node, again and again",
                 "write off, or a duration such as 30d");
  } else if (*policy.maxNodeAge < std::chrono::hours(1)) {
    reader.warning(node.offset, "every node is drained again within the hour", "m is minutes; write 90d for 3 months");
  }
}

void readOutdated(Reader& reader, const yaml::Node& node, Policy& policy) {
  using model::NodeInfo;
  if (isOff(node)) return;
  if (!node.isMap()) return reader.error(node.offset, "expected kubeletVersion, kernelVersion or osImage");
  const auto add = [&](const yaml::Node* part, std::string_view name, std::string NodeInfo::*field) {
    if (part == nullptr) return;
    VersionTest test;
    if (!reader.into(test, *part, [&](std::string_view text) { return parseVersionTest(text, field); })) return;
    test.name = name;
    policy.outdated.push_back(std::move(test));
  };
  const auto [kubelet, kernel, image] = reader.fieldsNamed(node, "kubeletVersion", "kernelVersion", "osImage");
  add(kubelet, "kubeletVersion", &NodeInfo::kubeletVersion);
  add(kernel, "kernelVersion", &NodeInfo::kernelVersion);
  add(image, "osImage", &NodeInfo::osImage);
}

yaml::Node writeOutdated(const Policy& policy) {
  yaml::Node map = yaml::Node::map();
  for (const VersionTest& test : policy.outdated) map.add(test.name, yaml::Node::string(test.text()));
  return policy.outdated.empty() ? yaml::Node() : map;
}

void readAfterDrain(Reader& reader, const yaml::Node& node, Policy& policy) {
  policy.afterDrain.clear();
  policy.inheritsAfterDrain = false;
  for (const yaml::Node& item : reader.items(node)) {
    if (!reader.expectScalar(item)) continue;
    for (const std::string_view part : model::split(item.text, ',')) {
      const auto name = parseActionName(part);
      if (!name) return reader.error(item, name.error());
      if (std::ranges::count(policy.afterDrain, *name) > 0) {
        return reader.error(item.offset, model::quote(*name) + " is repeated, but an action runs once for each cordon",
                            "keep only one");
      }
      if (policy.afterDrain.size() == kMostActions) {
        return reader.error(item.offset, fmt::format("there are more than {} actions", kMostActions), "keep fewer");
      }
      policy.afterDrain.push_back(*name);
    }
  }
}

void readSettleTimeout(Reader& reader, const yaml::Node& node, Policy& policy) {
  if (!reader.into(policy.settleTimeout, node, model::parseDuration)) return;
  if (policy.settleTimeout == model::Duration::zero() || policy.settleTimeout > std::chrono::days(7)) {
    reader.error(node.offset, "it must be above 0, and at most 7d",
                 "allow the time that your slowest pod takes to start");
  }
}

void readLoadBalancerDelay(Reader& reader, const yaml::Node& node, Policy& policy) {
  // The node holds one of the cluster's drain slots meanwhile.
  if (reader.into(policy.loadBalancerDelay, node, model::parseDuration) &&
      policy.loadBalancerDelay > std::chrono::hours(1)) {
    reader.error(node.offset, "it must be at most 1h", "allow the time that a load balancer takes to drop a node");
  }
}

void readQuarantine(Reader& reader, const yaml::Node& node, Policy& policy) {
  policy.quarantine.reset();
  if (isOffOrNo(node)) return;
  if (!node.isMap()) return reader.error(node.offset, "expected after and within, or off");
  Quarantine& quarantine = policy.quarantine.emplace();
  const auto [after, within] = reader.fieldsNamed(node, "after", "within");
  if (after == nullptr || within == nullptr) return reader.error(node.offset, "it needs both after and within");
  reader.into(quarantine.after, *after, parseFaultCount);
  if (reader.into(quarantine.within, *within, model::parseDuration) && quarantine.within == model::Duration::zero()) {
    reader.error(within->offset, "within must be above 0");
  }
}

yaml::Node writeQuarantine(const Policy& policy) {
  using yaml::Node;
  if (!policy.quarantine) return Node::string("off");
  return Node::map()
      .add("after", Node::number(policy.quarantine->after))
      .add("within", Node::string(model::formatDuration(policy.quarantine->within)));
}

}  // namespace draino::policy
