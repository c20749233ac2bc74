// The keys that say in which order, and by when, planned work goes through a fleet.

#include <fmt/format.h>

#include <algorithm>

#include "draino/policy/times.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kMostCanaries = 100;
constexpr std::size_t kMostPredecessors = 8;

}  // namespace

model::Result<std::size_t> parseCanary(std::string_view text) {
  const auto count = model::parseShare(text);
  if (count && !count->percent && count->amount <= kMostCanaries) return count->amount;
  return model::Error{fmt::format("{} is not a number of nodes from 0 to {}", model::quote(text), kMostCanaries)};
}

void readWaveLabel(Reader& reader, const yaml::Node& node, Policy& policy) {
  const auto parseKey = [](std::string_view text) -> model::Result<std::string> {
    text = model::trim(text);
    if (const std::optional<model::Error> fault = model::checkLabelKey(text)) return *fault;
    if (parseSwitch(text) || text == model::names::kState)
      return model::Error{model::quote(text) + " cannot form waves"};
    return std::string(text);
  };
  policy.waveLabel.clear();
  if (!isOffOrNo(node)) reader.into(policy.waveLabel, node, parseKey);
}

void readSoak(Reader& reader, const yaml::Node& node, Policy& policy) {
  if (reader.into(policy.soak, node, model::parseDuration) && policy.soak > std::chrono::days(30))
    reader.error(node.offset, "it must be at most 30d", "allow the time in which a bad patch shows");
}

void readWaitForJobs(Reader& reader, const yaml::Node& node, Policy& policy) {
  if (reader.into(policy.waitForJobs, node, model::parseDuration) && policy.waitForJobs > std::chrono::days(30))
    reader.error(node.offset, "it must be at most 30d", "allow the time that most jobs need");
}

void readAfter(Reader& reader, const yaml::Node& node, Policy& policy) {
  for (const yaml::Node& item : reader.items(node)) {
    if (!reader.expectScalar(item)) continue;
    if (policy.isPlatform()) {
      return reader.error(item.offset, "the flags make only one policy, so there is none to go after",
                          "put the policies in one ConfigMap, under configs");
    }
    for (const std::string_view part : model::split(item.text, ',')) {
      const auto name = parsePolicyName(model::trim(part));
      if (!name) return reader.error(item, name.error());
      if (std::ranges::count(policy.after, *name) == 0) policy.after.push_back(*name);
      if (policy.after.size() > kMostPredecessors)
        return reader.error(item.offset, fmt::format("it names more than {} policies", kMostPredecessors),
                            "keep fewer");
    }
  }
}

void readFinishBy(Reader& reader, const yaml::Node& node, Policy& policy) {
  if (!isOffOrNo(node)) reader.into(policy.finishBy, node, parseTime);
}

}  // namespace draino::policy
