#include <fmt/core.h>

#include <algorithm>

#include "draino/model/names.hpp"
#include "draino/policy/spelling.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

using model::ConditionStatus;

/// Set by the kubelet, node-problem-detector, AKS and EKS. Sites add their own, so this only catches slips.
constexpr auto kKnownConditions = std::to_array<std::string_view>({"Ready",
                                                                   "MemoryPressure",
                                                                   "DiskPressure",
                                                                   "PIDPressure",
                                                                   "NetworkUnavailable",
                                                                   "OutOfDisk",
                                                                   "KernelDeadlock",
                                                                   "ReadonlyFilesystem",
                                                                   "XfsShutdown",
                                                                   "CperHardwareErrorFatal",
                                                                   "FrequentKubeletRestart",
                                                                   "FrequentContainerdRestart",
                                                                   "FrequentDockerRestart",
                                                                   "FrequentUnregisterNetDevice",
                                                                   "CorruptDockerOverlay2",
                                                                   "ContainerRuntimeUnhealthy",
                                                                   "KubeletUnhealthy",
                                                                   "KubeProxyUnhealthy",
                                                                   "NTPProblem",
                                                                   "DiskBadBlock",
                                                                   "FilesystemCorruptionProblem",
                                                                   "KubeletProblem",
                                                                   "ContainerRuntimeProblem",
                                                                   "VMEventScheduled",
                                                                   "KernelReady",
                                                                   "NetworkingReady",
                                                                   "StorageReady",
                                                                   "ContainerRuntimeReady",
                                                                   "AcceleratedHardwareReady"});

/// A condition as it was written, before it is judged.
struct WrittenCondition {
  const yaml::Node* node = nullptr;
  std::string_view type;
  std::optional<std::string_view> status;
  std::optional<std::string_view> duration;
  const yaml::Node* durationNode = nullptr;
};

/// Reports a fault in `part`, which points into the scalar's text.
void errorInPart(Reader& reader, const yaml::Node& node, std::string_view part, const std::string& message,
                 std::string fix = {}) {
  if (!node.isScalar()) return reader.error(node.offset, message, std::move(fix));
  reader.error(node, {message, static_cast<std::size_t>(part.data() - node.text.data())}, std::move(fix));
}

std::optional<ConditionStatus> statusNamed(std::string_view text) {
  for (const auto status : {ConditionStatus::True, ConditionStatus::False, ConditionStatus::Unknown}) {
    if (model::lowerCase(text) == model::lowerCase(model::toString(status))) return status;
  }
  return std::nullopt;
}

bool looksLikeDuration(std::string_view part) {
  return part.find_first_of("0123456789+-.") == 0 && part.find_first_of("=/") == std::string_view::npos;
}

bool isHealthyWhenTrue(std::string_view type) {
  return (type.ends_with("Ready") && !type.ends_with("NotReady")) || model::lowerCase(type) == "ready";
}

bool isOwnCondition(std::string_view type) {
  const std::string name = model::lowerCase(type);
  return name == "drainscheduled" || name == "draininprogress" || name == "drained";
}

/// YAML may have split `Ready=Unknown,10m` in two, so a duration joins the condition before it either way.
void collectConditionText(Reader& reader, const yaml::Node& item, std::vector<WrittenCondition>& written) {
  if (!reader.expectScalar(item)) return;
  for (const std::string_view piece : model::split(item.text, ',')) {
    const std::string_view part = model::trim(piece);
    if (!looksLikeDuration(part)) {
      const auto [type, status] = cutAt(part, '=');
      written.push_back({&item, type, status});
    } else if (written.empty() || written.back().duration) {
      errorInPart(reader, item, part, "the duration " + model::quote(part) + " follows no condition");
    } else {
      written.back().duration = part;
      written.back().durationNode = &item;
    }
  }
}

void collectConditionMap(Reader& reader, const yaml::Node& item, std::vector<WrittenCondition>& written) {
  const std::size_t errors = reader.errorCount();
  const auto [type, status, wait] = reader.fieldsNamed(item, "type", "status", "for");
  const auto textOf = [&](const yaml::Node* node) {
    return node != nullptr && reader.expectScalar(*node) ? std::optional(model::trim(node->text)) : std::nullopt;
  };
  const WrittenCondition condition{&item, textOf(type).value_or(""), textOf(status), textOf(wait), wait};
  if (reader.errorCount() == errors) written.push_back(condition);
}

void warnOfUnlikelyType(Reader& reader, const WrittenCondition& written) {
  if (written.type == "NotReady") {
    return reader.warning(written.node->offset, "no kubelet sets the condition NotReady",
                          "write Ready=False, and Ready=Unknown for a node that has gone silent");
  }
  if (const Key* key = findKey(written.type); key != nullptr && key->shape == Key::Shape::Switch) {
    return reader.warning(written.node->offset, model::quote(written.type) + " is read as a condition here",
                          fmt::format("write \"{}: true\" beside conditions, not in the list", key->name));
  }
  if (std::ranges::find(kKnownConditions, written.type) != kKnownConditions.end()) return;
  const std::size_t length = foldName(written.type).size();
  std::vector<std::string_view> candidates;
  std::ranges::copy_if(kKnownConditions, std::back_inserter(candidates), [&](std::string_view known) {
    return known.size() + 2 >= length && known.size() <= length + 2;
  });
  const Nearest nearest = nearestName(written.type, candidates);
  if (nearest.distance <= (nearest.name.size() > 11 ? 2 : 1)) {
    reader.warning(written.node->offset, model::quote(written.type) + " is not a well-known condition type",
                   fmt::format("did you mean \"{}\"? Types must match exactly", nearest.name));
  }
}

void checkConditionType(Reader& reader, const WrittenCondition& written) {
  const yaml::Node& node = *written.node;
  const std::string_view type = written.type;
  if (type.empty()) return errorInPart(reader, node, type, "a condition needs a type");
  if (model::checkLabelKey(type))
    return errorInPart(reader, node, type, model::quote(type) + " is not a condition type");
  if (isOwnCondition(type)) {
    return errorInPart(reader, node, type, fmt::format("{} is the service's own condition", type), "remove it");
  }
  if (isHealthyWhenTrue(type)) {
    const std::string fix = fmt::format("write {}=False", type);
    if (!written.status) {
      return errorInPart(reader, node, type,
                         fmt::format("{0} alone means {0}=True, which would drain every healthy node", type), fix);
    }
    if (statusNamed(*written.status) == ConditionStatus::True) {
      reader.warning(node.offset, fmt::format("{}=True drains healthy nodes", type), "unless that is meant, " + fix);
    }
  }
  warnOfUnlikelyType(reader, written);
}

ConditionTrigger readCondition(Reader& reader, const WrittenCondition& written) {
  checkConditionType(reader, written);
  ConditionTrigger trigger{std::string(written.type)};
  if (const auto status = statusNamed(written.status.value_or("True"))) {
    trigger.status = *status;
  } else {
    errorInPart(reader, *written.node, *written.status,
                "the status " + model::quote(*written.status) + " is not True, False or Unknown");
  }
  if (const auto duration = model::parseDuration(written.duration.value_or("0"))) {
    trigger.duration = *duration;
  } else {
    errorInPart(reader, *written.durationNode, *written.duration, duration.error().message);
  }
  return trigger;
}

model::Result<TaintTrigger> parseTaint(std::string_view text) {
  const auto [keyAndValue, effect] = cutAt(text, ':');
  const auto [key, value] = cutAt(keyAndValue, '=');
  if (auto fault = model::checkLabelKey(key)) return *fault;
  if (auto fault = model::checkLabelValue(value.value_or(""))) return *fault;
  if (key == model::names::kUnschedulableTaint) {
    return model::Error{fmt::format("the service's own cordon sets {}, so this trigger would never clear", key)};
  }
  if (key == model::names::kOutdatedTaint) return model::Error{fmt::format("{} is the service's own taint", key)};
  TaintTrigger trigger{std::string(key), std::optional<std::string>(value), std::nullopt};
  if (!effect) return trigger;
  for (const char* known : {"NoSchedule", "PreferNoSchedule", "NoExecute"}) {
    if (foldName(*effect) == foldName(known)) trigger.effect = known;
  }
  if (trigger.effect) return trigger;
  return model::Error{"the effect " + model::quote(*effect) + " is not NoSchedule, PreferNoSchedule or NoExecute",
                      text.find(':') + 1};
}

}  // namespace

void readConditions(Reader& reader, const yaml::Node& node, Policy& policy) {
  constexpr std::size_t kMostConditions = 256;
  std::vector<WrittenCondition> written;
  for (const yaml::Node& item : reader.items(node)) {
    (item.isMap() ? collectConditionMap : collectConditionText)(reader, item, written);
  }
  if (written.size() > kMostConditions) {
    return reader.error(node.offset, fmt::format("the list has more than {} items", kMostConditions), "shorten it");
  }
  for (const WrittenCondition& condition : written) policy.conditions.push_back(readCondition(reader, condition));
}

void readTaints(Reader& reader, const yaml::Node& node, Policy& policy) {
  for (const yaml::Node& item : reader.items(node)) reader.into(policy.taints.emplace_back(), item, parseTaint);
}

}  // namespace draino::policy
