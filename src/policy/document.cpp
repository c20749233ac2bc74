#include "document.hpp"

#include "predecessors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "draino/model/text.hpp"
#include "draino/policy/spelling.hpp"
#include "draino/yaml/load.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kMostPolicies = 64;
constexpr const char* kSmallestPolicy =
    "a policy needs a selector and a trigger, such as "
    "{nodeSelector: pool=payments, conditions: [KernelDeadlock]}";

std::vector<std::string_view> meaningfulLines(std::string_view text) {
  std::vector<std::string_view> lines = model::split(text, '\n');
  std::ranges::transform(lines, lines.begin(), model::trim);
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  return lines;
}

bool startsCollection(std::string_view line) {
  const std::string_view word = line.substr(0, line.find(' '));
  return line.starts_with('[') || line.starts_with('{') || word == "-" || word == "---" || word.ends_with(':');
}

Policy readPolicy(Reader& reader, const yaml::Node& map, const std::string& ns, const Settings& settings,
                  std::span<const std::string_view> names) {
  if (!map.isMap()) {
    reader.error(map.offset, "expected a policy's keys and values", kSmallestPolicy);
    return {};
  }
  TenantPolicy policy(reader, ns, settings);
  const std::vector<const yaml::Node*> values = reader.fields(map, names);
  for (std::size_t i = 0; i < keys().size(); ++i) {
    if (values[i] != nullptr) policy.read(keys()[i], *values[i]);
  }
  return policy.finish(map.offset);
}

const yaml::Node* entryNamed(const yaml::Node& map, std::string_view folded) {
  const auto found =
      std::ranges::find(map.children, folded, [](const yaml::Node& entry) { return foldName(entry.key); });
  return map.isMap() && found != map.children.end() ? &*found : nullptr;
}

std::size_t offsetOfAfter(const yaml::Node& policy) {
  const yaml::Node* after = entryNamed(policy, "after");
  return after == nullptr || after->merged ? policy.offset : after->keyOffset;
}

std::vector<Policy> readPolicyList(Reader& reader, const yaml::Node& list, const std::string& ns,
                                   const Settings& settings) {
  if (list.isList() && list.children.size() > kMostPolicies) {
    reader.error(list.keyOffset, fmt::format("there are more than {} policies", kMostPolicies), "merge some of them");
    return {};
  }
  const auto items = reader.items(list);
  if (items.empty()) reader.error(list.keyOffset, "configs is empty", kSmallestPolicy);
  std::vector<Policy> policies;
  std::vector<std::size_t> afterOffsets;
  std::set<std::string_view> taken;
  for (const yaml::Node& item : items) {
    if (const yaml::Node* workloads = entryNamed(item, "workloads")) {
      reader.error(workloads->keyOffset, "workloads is about the whole namespace, not one policy",
                   "move it to the top, beside configs");
      continue;
    }
    policies.push_back(readPolicy(reader, item, ns, settings, keyNames()));
    afterOffsets.push_back(offsetOfAfter(item));
    const yaml::Node* name = entryNamed(item, "name");
    if (name == nullptr && item.isMap() && items.size() > 1) {
      reader.error(item.offset, "this policy has no name", "give each policy in configs a name");
    } else if (name != nullptr && !taken.insert(name->text).second) {
      reader.error(name->merged ? item.offset : name->offset, "two policies are named " + model::quote(name->text),
                   "give each its own name");
    }
  }
  checkPredecessors(reader, policies, afterOffsets);
  return policies;
}

std::vector<Policy> readPolicies(Reader& reader, const yaml::Node& root, const std::string& ns,
                                 const Settings& settings) {
  const yaml::Node* list = entryNamed(root, "configs");
  if (list == nullptr) {
    std::vector<std::string_view> names = keyNames();
    names.insert(names.end(), {"configs", "workloads"});
    std::vector<Policy> only{readPolicy(reader, root, ns, settings, names)};
    checkPredecessors(reader, only, std::array{offsetOfAfter(root)});
    return only;
  }
  for (const yaml::Node& entry : root.children) {
    if (&entry == list) continue;
    if (foldName(entry.key) == "configs") {
      reader.error(entry.keyOffset, "the key \"configs\" is repeated", "keep only one");
    } else {
      reader.error(entry.keyOffset, model::quote(entry.key) + " cannot stand beside \"configs\"",
                   "move it into a policy; others can share it with an anchor and \"<<\"");
    }
  }
  return readPolicyList(reader, *list, ns, settings);
}

}  // namespace

std::optional<yaml::Node> loadDocument(Reader& reader) {
  yaml::Loaded loaded = yaml::load(reader.source());
  if (loaded.fault) {
    reader.error(*loaded.fault);
  } else if (loaded.documents.empty()) {
    reader.error(0, "the policy is empty", kSmallestPolicy);
  } else if (loaded.documents.size() > 1) {
    reader.error(loaded.documents[1].offset, "a second YAML document starts here",
                 "put several policies in one \"configs:\" list, each with a name");
  } else {
    return std::move(loaded.documents.front());
  }
  return std::nullopt;
}

std::optional<yaml::Node> loadLooseValue(Reader& reader, bool isList) {
  const std::string_view source = reader.source();
  const auto scalar = [&](std::string_view part) {
    return yaml::Node{.kind = yaml::Node::Kind::Scalar,
                      .text = std::string(part),
                      .offset = static_cast<std::size_t>(part.data() - source.data())};
  };
  const std::vector<std::string_view> lines = meaningfulLines(source);
  if (!lines.empty() && startsCollection(lines.front())) return loadDocument(reader);
  if (!isList) return scalar(lines.size() == 1 ? lines.front() : model::trim(source));
  yaml::Node list = yaml::Node::list();
  std::ranges::transform(lines, std::back_inserter(list.children), scalar);
  return list;
}

std::vector<std::string_view> keyNames() {
  std::vector<std::string_view> names;
  for (const Key& key : keys()) names.push_back(key.name);
  return names;
}

TenantPolicy::TenantPolicy(Reader& reader, const std::string& ns, const Settings& settings)
    : reader_(reader), settings_(settings), policy_(settings.defaults) {
  policy_.ns = ns;
  policy_.inheritsAfterDrain = true;
  policy_.maxGracePeriod = std::min(policy_.maxGracePeriod, settings.gracePeriodLimit);
}

void TenantPolicy::read(const Key& key, const yaml::Node& value) {
  const std::size_t errors = reader_.errorCount();
  reader_.read(key, value, policy_);
  const bool failed = reader_.errorCount() != errors;
  const bool noItems = !value.isScalar() && value.children.empty();
  if (key.role == Key::Role::Selector && (failed || !noItems)) hasSelector_ = true;
  if (key.role == Key::Role::Trigger && failed) hasBadTrigger_ = true;

  if (policy_.maxGracePeriod > settings_.gracePeriodLimit) {
    policy_.maxGracePeriod = settings_.gracePeriodLimit;
    reader_.warning(value.offset,
                    "maxGracePeriod: cut to the cluster's limit of " + model::formatDuration(policy_.maxGracePeriod),
                    "lower it, or ask an admin to raise --grace-period-limit");
  }
  policy_.ownLimits.windows |= key.name == "windows";
  policy_.ownLimits.maxConcurrentDrains |= key.name == "maxConcurrentDrains";
  policy_.ownLimits.maxCordoned |= key.name == "maxCordoned";
  const bool aboutPods = key.name.starts_with("evict") || key.name == "maxGracePeriod";
  if (aboutPods && policy_.podKeyNeedingGrant.empty()) policy_.podKeyNeedingGrant = key.name;
  if (key.name == "forceDeleteAfter" && policy_.forceDeleteAfter && !settings_.allowForceDelete) {
    reader_.warning(value.offset, "forceDeleteAfter: has no effect unless the service runs with --allow-force-delete",
                    "remove it, or ask an admin for that flag");
  }
}

Policy TenantPolicy::finish(std::size_t offset) {
  const auto refuseLoneKey = [&](std::string_view key, const char* fix) {
    reader_.error(offset, fmt::format("{} is a key of a policy, which needs nodes and a trigger", key), fix);
    return policy_;
  };
  if (!hasSelector_ && !policy_.hasTrigger()) {
    if (!policy_.podKeyNeedingGrant.empty()) {
      return refuseLoneKey(policy_.podKeyNeedingGrant,
                           "to say how your own pods go, write workloads: [{evict: true, maxGracePeriod: 5m}]");
    }
    if (policy_.scratchVolumes != settings_.defaults.scratchVolumes) {
      return refuseLoneKey(
          "scratchVolumes",
          "ask an admin to add the names to the chart's defaults, or write workloads: [{evict: true}]");
    }
  }
  if (!hasSelector_) {
    reader_.error(offset, "the policy has no node selector",
                  "add nodeSelector, nodeLabels or nodeLabelExpr; nodeSelector: \"*\" is every granted node");
  }
  if (!policy_.hasTrigger() && !hasBadTrigger_) {
    reader_.error(offset, std::string(kNoTrigger), "add conditions, taints, heartbeatTimeout or roll");
  }
  if (policy_.finishBy && policy_.finishBy != settings_.defaults.finishBy && !policy_.hasPlannedTrigger())
    reader_.warning(offset, "finishBy: has no effect without planned work", "add roll, or remove it");
  if (policy_.skipDrain && !policy_.recyclePods.empty()) {
    reader_.warning(offset, "recyclePods: has no effect under skipDrain", "remove one of the two");
  }
  if (policy_.skipDrain && !policy_.afterDrain.empty() && !policy_.inheritsAfterDrain) {
    reader_.warning(offset, "afterDrain: has no effect under skipDrain", "remove one of the two");
  }
  if (policy_.loadBalancerDelay != settings_.defaults.loadBalancerDelay && !policy_.excludeFromLoadBalancers) {
    reader_.warning(offset, "loadBalancerDelay: has no effect without excludeFromLoadBalancers", "set that too");
  }
  if (policy_.planned && policy_.conditions.empty() && policy_.taints.empty()) {
    reader_.warning(offset, "planned: has no effect without conditions or taints", "remove it");
  }
  if (policy_.holdOnAlerts != settings_.defaults.holdOnAlerts && !policy_.holdOnAlerts.empty() &&
      !policy_.hasPlannedTrigger()) {
    reader_.warning(offset, "holdOnAlerts: holds only planned work, and the policy has none yet",
                    "add a roll when you need one; faults are never held");
  }
  reader_.count(policy_, settings_.defaults, offset);
  // A copy, whose lists have no spare capacity: it is kept for as long as it is in force.
  return policy_;
}

Document readDocument(Reader& reader, yaml::Node root, const std::string& ns, const Settings& settings) {
  Document document;
  const auto isWorkloads = [](const yaml::Node& entry) { return foldName(entry.key) == "workloads"; };
  bool hasWorkloads = false;
  for (const yaml::Node& entry : root.children) {
    if (!root.isMap() || !isWorkloads(entry)) continue;
    if (!std::exchange(hasWorkloads, true)) {
      document.workloads = readWorkloads(reader, entry, settings);
    } else if (!entry.merged) {
      reader.error(entry.keyOffset, "the key \"workloads\" is repeated", "keep only one");
    }
  }
  std::erase_if(root.children, isWorkloads);
  if (!hasWorkloads || !root.children.empty()) document.policies = readPolicies(reader, root, ns, settings);
  return document;
}

}  // namespace draino::policy
