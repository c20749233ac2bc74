#include "draino/policy/keys.hpp"

#include <algorithm>

#include "draino/policy/spelling.hpp"
#include "values.hpp"

namespace draino::policy {
namespace {

using yaml::Node;

model::Result<bool> parseSwitch(std::string_view text) {
  const std::string word = model::lowerCase(model::trim(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return model::Error{model::quote(text) + " is not true or false"};
}

model::Result<std::size_t> parseDrainCount(std::string_view text) {
  const auto share = model::parseShare(text);
  if (share && !share->percent && share->amount > 0) return share->amount;
  return model::Error{model::quote(text) + " is not a whole number above 0"};
}

model::Result<std::string> parsePolicyName(std::string_view text) {
  if (!text.empty() && !model::checkLabelValue(text)) return std::string(text);
  return model::Error{model::quote(text) + " is not a name: up to 63 letters, digits, '-', '_' or '.'"};
}

void readNodeLabelExpr(Reader& reader, const Node& node, Policy& policy) {
  reader.into(policy.nodeLabelExpr, node,
              [&](std::string_view text) { return parseExpression(text, reader.patterns()); });
}

void readHeartbeatTimeout(Reader& reader, const Node& node, Policy& policy) {
  if (isWord(node, "off") || isWord(node, "never") || isWord(node, "false")) return;
  if (!reader.into(policy.heartbeatTimeout, node, model::parseDuration)) return;
  if (*policy.heartbeatTimeout == model::Duration::zero()) {
    reader.error(node.offset, "a timeout of 0 would drain every node", "write off, or a duration such as 2m");
  } else if (*policy.heartbeatTimeout < std::chrono::seconds(20)) {
    reader.warning(node.offset, "a healthy kubelet renews its Lease only every 10s", "allow 40s or more");
  }
}

void readMaxCordoned(Reader& reader, const Node& node, Policy& policy) {
  if (reader.into(policy.maxCordoned, node, model::parseShare) && policy.maxCordoned.amount == 0) {
    reader.warning(node.offset, "no node will be cordoned", "to only report, use dryRun");
  }
}

void readUncordonAfter(Reader& reader, const Node& node, Policy& policy) {
  policy.uncordonAfter = {std::nullopt, isWord(node, "never")};
  if (!policy.uncordonAfter.never) reader.into(policy.uncordonAfter.wait, node, model::parseDuration);
}

void readForceDeleteAfter(Reader& reader, const Node& node, Policy& policy) {
  policy.forceDeleteAfter.reset();
  if (!isWord(node, "never")) reader.into(policy.forceDeleteAfter, node, model::parseDuration);
}

constexpr std::array<std::string_view, 3> kCapacityChecks{"require", "prefer", "off"};

model::Result<CapacityCheck> parseCapacityCheck(std::string_view text) {
  const std::string word = model::lowerCase(model::trim(text));
  // Tools that read YAML 1.1 rewrite a bare `off` as `false`.
  const auto* found = std::ranges::find(kCapacityChecks, word == "false" ? "off" : word);
  if (found == kCapacityChecks.end()) return model::Error{model::quote(text) + " is not require, prefer or off"};
  return static_cast<CapacityCheck>(found - kCapacityChecks.begin());
}

Node writeNothing(const Policy& /*policy*/) {
  return {};
}
Node writeDuration(model::Duration duration) {
  return Node::string(model::formatDuration(duration));
}

Node writeDurationOr(const std::optional<model::Duration>& duration, std::string_view word) {
  return duration ? writeDuration(*duration) : Node::string(word);
}

Node writeUncordonAfter(const Policy& policy) {
  const auto& [wait, never] = policy.uncordonAfter;
  return wait || never ? writeDurationOr(wait, "never") : Node();
}

template <auto Member, auto Parse>
void readMember(Reader& reader, const Node& node, Policy& policy) {
  reader.into(policy.*Member, node, Parse);
}

template <auto Member>
Node writeTexts(const Policy& policy) {
  return writeList(policy.*Member, [](const auto& item) { return Node::string(item.text()); });
}

template <bool EvictKinds::*Kind>
constexpr Key evictKey(std::string_view name, std::string_view flag, std::string_view help) {
  return {name,
          flag,
          Key::Shape::Switch,
          Key::Role::Setting,
          help,
          "true",
          [](Reader& reader, const Node& node, Policy& policy) { reader.into(policy.evict.*Kind, node, parseSwitch); },
          [](const Policy& policy) { return Node::boolean(policy.evict.*Kind); }};
}

/// A switch that a tenant cannot turn off once the flag has turned it on.
template <bool Policy::*Member>
constexpr Key bindingKey(std::string_view name, std::string_view flag, std::string_view help) {
  const auto read = [](Reader& reader, const Node& node, Policy& policy) {
    bool wanted = false;
    if (reader.into(wanted, node, parseSwitch) && !wanted && policy.*Member) {
      reader.warning(node.offset, "the service's flag turns this on for every tenant", "remove the key");
    }
    policy.*Member = policy.*Member || wanted;
  };
  return {name, flag, Key::Shape::Switch, Key::Role::Setting, help, "true", read, [](const Policy& policy) {
            return Node::boolean(policy.*Member);
          }};
}

using enum Key::Shape;
using Role = Key::Role;

// clang-format off
constexpr auto kKeys = std::to_array<Key>({
    {"name", "name", Value, Role::Name, "Name of the policy", "general",
     readMember<&Policy::name, parsePolicyName>, [](const Policy& p) { return Node::string(p.name); }},
    {"nodeSelector", "node-selector", Value, Role::Selector, "Nodes to act on, as a kubectl selector", "pool=payments",
     readNodeSelector, [](const Policy& p) { return writeSelector(p.nodeSelector); }},
    {"nodeLabels", "node-label", List, Role::Selector, "Label that the nodes must have", "pool=payments",
     readNodeLabels, writeNothing},
    {"nodeLabelExpr", "node-label-expr", Value, Role::Selector, "Expression that the nodes must satisfy",
     "metadata.labels['pool'] == 'payments'",
     readNodeLabelExpr, [](const Policy& p) { return p.nodeLabelExpr ? Node::string(p.nodeLabelExpr->text) : Node(); }},
    {"conditions", "condition", List, Role::Trigger, "Node condition that triggers a drain", "Ready=Unknown,10m",
     readConditions, writeTexts<&Policy::conditions>},
    {"taints", "taint", List, Role::Trigger, "Taint that triggers a drain", "example.com/retiring=true:NoSchedule",
     readTaints, writeTexts<&Policy::taints>},
    {"heartbeatTimeout", "heartbeat-timeout", Value, Role::Trigger, "Trigger when a node's Lease is this stale", "2m",
     readHeartbeatTimeout, [](const Policy& p) { return writeDurationOr(p.heartbeatTimeout, "off"); }},
    {"protectedPodAnnotations", "protected-pod-annotation", List, Role::Setting,
     "Never evict pods with this annotation", "example.com/keep=true",
     readProtectedAnnotations, writeTexts<&Policy::protectedPodAnnotations>},
    {"protectedPods", "protected-pod", List, Role::Setting, "Never evict pods that match this rule",
     "{selector: app=db}", readProtectedPods, [](const Policy& p) { return writeList(p.protectedPods, writePodRule); }},
    {"maxGracePeriod", "max-grace-period", Value, Role::Setting, "Longest time that a pod gets to stop", "5m",
     readMember<&Policy::maxGracePeriod, model::parseDuration>,
     [](const Policy& p) { return writeDuration(p.maxGracePeriod); }},
    evictKey<&EvictKinds::daemonSet>("evictDaemonSetPods", "evict-daemonset-pods", "Evict pods of DaemonSets"),
    evictKey<&EvictKinds::statefulSet>("evictStatefulSetPods", "evict-statefulset-pods", "Evict pods of StatefulSets"),
    evictKey<&EvictKinds::emptyDir>("evictEmptyDirPods", "evict-emptydir-pods", "Evict pods with emptyDir volumes"),
    evictKey<&EvictKinds::unreplicated>("evictUnreplicatedPods", "evict-unreplicated-pods",
                                        "Evict pods that have no controller"),
    bindingKey<&Policy::skipDrain>("skipDrain", "skip-drain", "Cordon only"),
    bindingKey<&Policy::dryRun>("dryRun", "dry-run", "Report only"),
    {"drainBuffer", "drain-buffer", Value, Role::Setting, "Least time between the starts of two drains", "10m",
     readMember<&Policy::drainBuffer, model::parseDuration>,
     [](const Policy& p) { return writeDuration(p.drainBuffer); }},
    {"maxConcurrentDrains", "max-concurrent-drains", Value, Role::Setting, "Most drains at once for one policy", "2",
     readMember<&Policy::maxConcurrentDrains, parseDrainCount>,
     [](const Policy& p) { return Node::number(p.maxConcurrentDrains); }},
    {"maxCordoned", "max-cordoned", Value, Role::Setting, "Most of a policy's nodes cordoned, as a count or share",
     "25%", readMaxCordoned, [](const Policy& p) { return Node::string(model::formatShare(p.maxCordoned)); }},
    {"windows", "window", List, Role::Setting, "When drains may start",
     "{days: [Mon-Fri], start: '22:00', end: '06:00', timeZone: Europe/Berlin}",
     readWindows, [](const Policy& p) { return writeList(p.windows, writeWindow); }},
    {"uncordonAfter", "uncordon-after", Value, Role::Setting, "How long a node must be healthy again, or never", "5m",
     readUncordonAfter, writeUncordonAfter},
    {"forceDeleteAfter", "force-delete-after", Value, Role::Setting,
     "How long past its grace period a pod on a dead node is force-deleted", "15m",
     readForceDeleteAfter, [](const Policy& p) { return writeDurationOr(p.forceDeleteAfter, "never"); }},
    {"capacityCheck", "capacity-check", Value, Role::Setting,
     "Whether pods must fit elsewhere first: require, prefer or off", "require",
     readMember<&Policy::capacityCheck, parseCapacityCheck>,
     [](const Policy& p) { return Node::string(kCapacityChecks.at(static_cast<std::size_t>(p.capacityCheck))); }},
    {"recyclePods", "recycle-pod", List, Role::Trigger, "Evict matching pods once they are older than maxAge",
     "{selector: app=worker, maxAge: 7d}",
     readRecyclePods, [](const Policy& p) { return writeList(p.recyclePods, writeRecycleRule); }},
});
// clang-format on

}  // namespace

std::span<const Key> keys() {
  return kKeys;
}

const Key* findKey(std::string_view name) {
  static const auto kByName = [] {
    std::map<std::string, const Key*> byName;
    for (const Key& key : kKeys) byName[foldName(key.name)] = &key;
    return byName;
  }();
  const auto found = kByName.find(foldName(name));
  return found != kByName.end() ? found->second : nullptr;
}

yaml::Node normalForm(const Policy& policy) {
  Node map = Node::map();
  for (const Key& key : kKeys) {
    if (Node value = key.write(policy); !value.isNull()) map.add(key.name, std::move(value));
  }
  return map;
}

}  // namespace draino::policy
