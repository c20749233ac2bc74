#include "draino/policy/keys.hpp"

#include <algorithm>

#include "draino/policy/spelling.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

using yaml::Node;

model::Result<model::Share> parseDrainShare(std::string_view text) {
  const auto share = model::parseShare(text);
  if (share && share->amount > 0) return *share;
  return model::Error{model::quote(text) + " is not a whole number above 0, or a share from 1% to 100%"};
}

Node writeDrainShare(const Policy& policy) {
  const model::Share most = policy.maxConcurrentDrains;
  return most.percent ? Node::string(model::formatShare(most)) : Node::number(most.amount);
}

void readNodeLabelExpr(Reader& reader, const Node& node, Policy& policy) {
  reader.into(policy.nodeLabelExpr, node,
              [&](std::string_view text) { return parseExpression(text, reader.patterns()); });
}

void readHeartbeatTimeout(Reader& reader, const Node& node, Policy& policy) {
  if (isOff(node)) return;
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

using CapacityCheckWord = std::pair<CapacityCheck, std::string_view>;
constexpr auto kCapacityChecks = std::to_array<CapacityCheckWord>(
    {{CapacityCheck::Require, "require"}, {CapacityCheck::Prefer, "prefer"}, {CapacityCheck::Off, "off"}});

model::Result<CapacityCheck> parseCapacityCheck(std::string_view text) {
  const std::string word = model::lowerCase(model::trim(text));
  // Tools that read YAML 1.1 rewrite a bare `off` as `false`.
  const auto* found = std::ranges::find(kCapacityChecks, word == "false" ? "off" : word, &CapacityCheckWord::second);
  if (found == kCapacityChecks.end()) return model::Error{model::quote(text) + " is not require, prefer or off"};
  return found->first;
}

Node writeCapacityCheck(const Policy& policy) {
  return Node::string(std::ranges::find(kCapacityChecks, policy.capacityCheck, &CapacityCheckWord::first)->second);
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

template <auto Member>
Node writeDurationMember(const Policy& policy) {
  return writeDuration(policy.*Member);
}

template <bool Policy::*Member>
Node writeSwitch(const Policy& policy) {
  return Node::boolean(policy.*Member);
}

/// A switch that a tenant cannot turn off once the flag has turned it on.
template <bool Policy::*Member>
void readBindingSwitch(Reader& reader, const Node& node, Policy& policy) {
  bool wanted = false;
  if (reader.into(wanted, node, parseSwitch) && !wanted && policy.*Member) {
    reader.warning(node.offset, "the service's flag turns this on for every tenant", "remove the key");
  }
  policy.*Member = policy.*Member || wanted;
}

using enum Key::Shape;
using Role = Key::Role;

/// Completes the row of an `evict*` switch.
template <bool EvictKinds::*Kind>
constexpr Key evictKey(Key key) {
  key.shape = Switch;
  key.type = "boolean";
  key.example = "true";
  key.read = [](Reader& reader, const Node& node, Policy& p) { reader.into(p.evict.*Kind, node, parseSwitch); };
  key.write = [](const Policy& p) { return Node::boolean(p.evict.*Kind); };
  return key;
}

// After a change here, run `DRAINO_REGENERATE=1 policy_test`.
// clang-format off
constexpr auto kKeys = std::to_array<Key>({
    {.name = "name", .flag = "name", .role = Role::Name, .type = "policyName",
     .help = "Name of the policy", .manual = "The policy is known as `NAMESPACE/NAME`", .example = "general",
     .read = readMember<&Policy::name, parsePolicyName>, .write = [](const Policy& p) { return Node::string(p.name); }},

    {.name = "nodeSelector", .flag = "node-selector", .role = Role::Selector, .type = "selector",
     .help = "Nodes to act on, as a kubectl selector",
     .manual = "Selector: kubectl's syntax, a label map, or `matchLabels` and `matchExpressions`. "
               "`\"*\"` is every granted node",
     .example = "pool=payments",
     .read = readNodeSelector, .write = [](const Policy& p) { return writeSelector(p.nodeSelector); }},

    {.name = "nodeLabels", .flag = "node-label", .shape = List, .role = Role::Selector, .type = "labelList",
     .help = "Label that the nodes must have",
     .manual = "Selector: a list of `key=value`. `key=` and `key` mean that the key exists. "
               "The same key with two values is an error",
     .example = "pool=payments", .read = readNodeLabels, .write = writeNothing},

    {.name = "nodeLabelExpr", .flag = "node-label-expr", .role = Role::Selector, .type = "text",
     .help = "Expression that the nodes must satisfy",
     .manual = "Selector: an [expression](#expressions). A node must match all the selectors given",
     .example = "metadata.labels['pool'] == 'payments'", .read = readNodeLabelExpr,
     .write = [](const Policy& p) { return p.nodeLabelExpr ? Node::string(p.nodeLabelExpr->text) : Node(); }},

    {.name = "conditions", .flag = "condition", .shape = List, .role = Role::Trigger, .type = "conditions",
     .help = "Node condition that triggers a drain", .manual = "Trigger: any one of these [conditions](#conditions)",
     .example = "Ready=Unknown,10m", .read = readConditions, .write = writeTexts<&Policy::conditions>},

    {.name = "taints", .flag = "taint", .shape = List, .role = Role::Trigger, .type = "taints",
     .help = "Taint that triggers a drain", .manual = "Trigger: any one of these taints, as `key[=value][:Effect]`",
     .example = "example.com/retiring=true:NoSchedule", .read = readTaints, .write = writeTexts<&Policy::taints>},

    {.name = "heartbeatTimeout", .flag = "heartbeat-timeout", .role = Role::Trigger, .type = "durationOrOff",
     .help = "Trigger when a node's Lease is this stale",
     .manual = "Trigger: the node's Lease has not been renewed for this long", .example = "2m",
     .read = readHeartbeatTimeout, .write = [](const Policy& p) { return writeDurationOr(p.heartbeatTimeout, "off"); }},

    {.name = "roll", .flag = "roll", .role = Role::Trigger, .type = "rollName",
     .help = "Drain each node once, under this name",
     .manual = "Planned trigger: each node that exists when the name is first seen is [drained once](maintenance.md)",
     .example = "kernel-2026-12",
     .read = readRoll, .write = [](const Policy& p) { return p.roll.empty() ? Node() : Node::string(p.roll); }},

    {.name = "maxNodeAge", .flag = "max-node-age", .role = Role::Trigger, .type = "durationOrOff",
     .help = "Drain nodes that are older than this", .manual = "Planned trigger: the node is older than this",
     .example = "30d",
     .read = readMaxNodeAge, .write = [](const Policy& p) { return writeDurationOr(p.maxNodeAge, "off"); }},

    {.name = "outdated", .flag = "outdated", .role = Role::Trigger, .type = "outdated",
     .help = "Drain nodes whose kubelet, kernel or image is outdated",
     .manual = "Planned trigger: any [test](maintenance.md#versions) of `kubeletVersion`, `kernelVersion` or `osImage` "
               "holds",
     .example = "{kernelVersion: '<6.12'}", .read = readOutdated, .write = writeOutdated},

    {.name = "notices", .flag = "notices", .shape = Switch, .role = Role::Trigger, .type = "boolean",
     .help = "Drain nodes that their provider will take away, by the deadline",
     .manual = "Planned trigger: the node has a [deadline, or its provider's notice](fleets.md#deadlines)",
     .example = "true", .read = readMember<&Policy::notices, parseSwitch>, .write = writeSwitch<&Policy::notices>},
    {.name = "planned", .flag = "planned", .shape = Switch, .role = Role::TriggerOption, .type = "boolean",
     .help = "Treat the conditions and taints as planned work",
     .manual = "`conditions` and `taints` ask for [planned work](maintenance.md), and are no faults", .example = "true",
     .read = readMember<&Policy::planned, parseSwitch>, .write = writeSwitch<&Policy::planned>},

    {.name = "after", .flag = "after", .shape = List, .role = Role::TriggerOption, .type = "strings",
     .help = "Policy of the same ConfigMap whose roll must be complete first",
     .manual = "Policies of the same ConfigMap whose roll must be [complete first](fleets.md#staging-before-production)",
     .example = "staging", .read = readAfter, .write = [](const Policy& p) { return writeList(p.after, Node::string); }},
    {.name = "finishBy", .flag = "finish-by", .role = Role::TriggerOption, .type = "timeOrOff",
     .help = "Warn as soon as planned work would end later than this",
     .manual = "A warning and an alert come as soon as planned work would [end later](fleets.md#finish-by-a-date)",
     .example = "2027-01-15T00:00:00Z", .read = readFinishBy,
     .write = [](const Policy& p) { return p.finishBy ? Node::string(model::formatTimestamp(*p.finishBy)) : Node(); }},
    {.name = "protectedPodAnnotations", .flag = "protected-pod-annotation", .shape = List, .type = "strings",
     .help = "Never evict pods with this annotation",
     .manual = "Pods with such an annotation, `key` or `key=value`, are never evicted",
     .example = "example.com/keep=true", .binding = true,
     .read = readProtectedAnnotations, .write = writeTexts<&Policy::protectedPodAnnotations>},

    {.name = "protectedPods", .flag = "protected-pod", .shape = List, .type = "podRules",
     .help = "Never evict pods that match this rule",
     .manual = "Pods that match one of these [rules](#pod-rules) are never evicted",
     .example = "{selector: app=db}", .binding = true,
     .read = readProtectedPods, .write = [](const Policy& p) { return writeList(p.protectedPods, writePodRule); }},

    {.name = "maxGracePeriod", .flag = "max-grace-period", .type = "duration",
     .help = "Longest time that a pod gets to stop",
     .manual = "A pod gets the smaller of this and its own grace period, and at least 1 s. "
               "Cut to `--grace-period-limit`",
     .example = "5m", .read = readMember<&Policy::maxGracePeriod, model::parseDuration>,
     .write = writeDurationMember<&Policy::maxGracePeriod>},

    evictKey<&EvictKinds::daemonSet>(
        {.name = "evictDaemonSetPods", .flag = "evict-daemonset-pods", .help = "Evict pods of DaemonSets"}),
    evictKey<&EvictKinds::statefulSet>(
        {.name = "evictStatefulSetPods", .flag = "evict-statefulset-pods", .help = "Evict pods of StatefulSets"}),
    evictKey<&EvictKinds::emptyDir>(
        {.name = "evictEmptyDirPods", .flag = "evict-emptydir-pods", .help = "Evict pods with emptyDir volumes",
         .manual = "Evict pods with emptyDir volumes, whose data is then lost"}),
    evictKey<&EvictKinds::unreplicated>(
        {.name = "evictUnreplicatedPods", .flag = "evict-unreplicated-pods",
         .help = "Evict pods that have no controller", .manual = "Evict pods that no controller will replace"}),

    {.name = "scratchVolumes", .flag = "scratch-volume", .shape = List, .type = "strings",
     .help = "Name of an emptyDir volume that holds nothing worth keeping",
     .manual = "Names of emptyDir volumes that hold nothing worth keeping, and so keep no pod. `*` is a wildcard. "
               "A tenant's names add to the flags', and count for its own pods on any node",
     .example = "istio-*", .binding = true, .read = readScratchVolumes,
     .write = [](const Policy& p) { return writeList(p.scratchVolumes, Node::string); }},
    {.name = "skipDrain", .flag = "skip-drain", .shape = Switch, .type = "boolean",
     .help = "Cordon only", .example = "true", .binding = true,
     .read = readBindingSwitch<&Policy::skipDrain>, .write = writeSwitch<&Policy::skipDrain>},

    {.name = "dryRun", .flag = "dry-run", .shape = Switch, .type = "boolean",
     .help = "Report only", .manual = "Report only. The policy's protections still hold", .example = "true",
     .binding = true, .read = readBindingSwitch<&Policy::dryRun>, .write = writeSwitch<&Policy::dryRun>},

    {.name = "drainBuffer", .flag = "drain-buffer", .type = "duration",
     .help = "Least time between the starts of two drains",
     .manual = "Least time between the starts of two of the policy's drains", .example = "10m",
     .read = readMember<&Policy::drainBuffer, model::parseDuration>,
     .write = writeDurationMember<&Policy::drainBuffer>},

    {.name = "maxConcurrentDrains", .flag = "max-concurrent-drains", .type = "positiveShare",
     .help = "Most drains, and most actions, at once for one policy, as a count or share",
     .manual = "Most drains, and most actions, at once: a count, or a share of the policy's nodes rounded up",
     .example = "2", .read = readMember<&Policy::maxConcurrentDrains, parseDrainShare>, .write = writeDrainShare},

    {.name = "maxCordoned", .flag = "max-cordoned", .type = "share",
     .help = "Most of a policy's nodes cordoned, as a count or share",
     .manual = "Most of the policy's nodes cordoned: a count, or a share rounded up", .example = "25%",
     .read = readMaxCordoned, .write = [](const Policy& p) { return Node::string(model::formatShare(p.maxCordoned)); }},

    {.name = "windows", .flag = "window", .shape = List, .type = "windows",
     .help = "When drains and actions may start", .manual = "[When drains and actions may start](#windows). The cordon of a fault doesn't wait",
     .whenUnset = "`always`", .example = "{days: [Mon-Fri], start: '22:00', end: '06:00', timeZone: Europe/Berlin}",
     .read = readWindows, .write = [](const Policy& p) { return writeList(p.windows, writeWindow); }},

    {.name = "holdOnAlerts", .flag = "hold-on-alert", .shape = List, .type = "strings",
     .help = "Alertmanager matcher; planned work waits while an alert meets them all",
     .manual = "Planned work [starts no drain or action](maintenance.md#hold-on-alerts) while an alert meets all these "
               "Alertmanager matchers. A tenant's see only the alerts of its namespace",
     .example = "severity=\"critical\"", .binding = true,
     .read = readHoldOnAlerts, .write = [](const Policy& p) { return writeList(p.holdOnAlerts, Node::string); }},

    {.name = "uncordonAfter", .flag = "uncordon-after", .type = "durationOrNever",
     .help = "How long a node must be healthy again, or never",
     .manual = "How long the node must be healthy again, or `never`",
     .whenUnset = "the longest duration among the triggers that fired", .example = "5m",
     .read = readUncordonAfter, .write = writeUncordonAfter},

    {.name = "forceDeleteAfter", .flag = "force-delete-after", .type = "durationOrNever",
     .help = "How long past its grace period a pod on a dead node is force-deleted",
     .manual = "How long past its grace period a terminating pod on a node that is not Ready is force-deleted. "
               "Needs `--allow-force-delete`",
     .example = "15m", .read = readForceDeleteAfter,
     .write = [](const Policy& p) { return writeDurationOr(p.forceDeleteAfter, "never"); }},

    {.name = "capacityCheck", .flag = "capacity-check", .type = "capacityCheck",
     .help = "Whether pods must fit elsewhere first: require, prefer or off",
     .manual = "Whether the pods must [fit elsewhere](capacity.md) first: `require`, `prefer` or `off`",
     .example = "require", .read = readMember<&Policy::capacityCheck, parseCapacityCheck>, .write = writeCapacityCheck},

    {.name = "afterDrain", .flag = "after-drain", .shape = List, .type = "actionNames",
     .help = "Action to run on a drained node, if those before it fail",
     .manual = "The [actions](maintenance.md#repairs) to try on a drained node, in order, until one works", .example = "reboot",
     .read = readAfterDrain, .write = [](const Policy& p) { return writeList(p.afterDrain, Node::string); }},

    {.name = "settleTimeout", .flag = "settle-timeout", .type = "duration",
     .help = "How long after its action a turn of planned work may take to settle",
     .manual = "A turn that has not [settled](maintenance.md#when-a-turn-ends) this long after its action worked has "
               "failed. At most `7d`",
     .example = "30m", .read = readSettleTimeout, .write = writeDurationMember<&Policy::settleTimeout>},
    {.name = "maxFailed", .flag = "max-failed", .type = "share",
     .help = "Most failed turns before planned work halts, as a count or share",
     .manual = "With more failed turns than this, planned work is [halted](maintenance.md#halts): a count, or a share "
               "of the nodes rounded down",
     .example = "2", .read = readMember<&Policy::maxFailed, model::parseShare>,
     .write = [](const Policy& p) { return Node::string(model::formatShare(p.maxFailed)); }},
    {.name = "canary", .flag = "canary", .type = "wholeNumber",
     .help = "How many nodes of planned work go first, and must settle before any other starts",
     .manual = "So many nodes of planned work [go first](fleets.md#canary-waves-and-soak), and must settle before any "
               "other starts. At most 100",
     .example = "2", .read = readMember<&Policy::canary, parseCanary>,
     .write = [](const Policy& p) { return Node::number(p.canary); }},
    {.name = "waveLabel", .flag = "wave-label", .type = "textOrOff",
     .help = "Label whose values form the waves of planned work, or off",
     .manual = "Nodes with one value of this label form a wave, and only one wave is out at a time. `off` is one wave",
     .example = "example.com/rack", .read = readWaveLabel,
     .write = [](const Policy& p) { return Node::string(p.waveLabel.empty() ? "off" : p.waveLabel); }},
    {.name = "soak", .flag = "soak", .type = "duration",
     .help = "How long the canary, and then each wave, must stay well before the next starts",
     .example = "30m", .read = readSoak, .write = writeDurationMember<&Policy::soak>},
    {.name = "waitForJobs", .flag = "wait-for-jobs", .type = "duration",
     .help = "How long planned work lets the pods of Jobs run after the cordon",
     .manual = "Planned work [lets the pods of Jobs run](gangs.md#let-jobs-finish) this long after the cordon",
     .example = "2h", .read = readWaitForJobs, .write = writeDurationMember<&Policy::waitForJobs>},
    {.name = "quarantine", .flag = "quarantine", .type = "quarantine",
     .help = "Keep a node drained once it has failed so often",
     .manual = "A node that is cordoned for a fault so often [stays drained](maintenance.md#quarantine)",
     .example = "{after: 3, within: 7d}", .read = readQuarantine, .write = writeQuarantine},

    {.name = "excludeFromLoadBalancers", .flag = "exclude-from-load-balancers", .shape = Switch, .type = "boolean",
     .help = "Keep external load balancers off a node while it is taken",
     .manual = "A node has the label `node.kubernetes.io/exclude-from-external-load-balancers` while it is taken",
     .example = "true", .read = readMember<&Policy::excludeFromLoadBalancers, parseSwitch>,
     .write = writeSwitch<&Policy::excludeFromLoadBalancers>},

    {.name = "loadBalancerDelay", .flag = "load-balancer-delay", .type = "duration",
     .help = "Wait between keeping load balancers off a node and its first eviction",
     .manual = "With `excludeFromLoadBalancers`, the wait between that label and the first eviction. At most `1h`",
     .example = "30s", .read = readLoadBalancerDelay, .write = writeDurationMember<&Policy::loadBalancerDelay>},
    {.name = "recyclePods", .flag = "recycle-pod", .shape = List, .role = Role::Trigger, .type = "recycleRules",
     .help = "Evict matching pods once they are older than maxAge",
     .manual = "[Pod rules](#recycling) with a `maxAge`. A policy that has them needs no other trigger",
     .example = "{selector: app=worker, maxAge: 7d}",
     .read = readRecyclePods, .write = [](const Policy& p) { return writeList(p.recyclePods, writeRecycleRule); }},
});
// clang-format on

}  // namespace

model::Result<std::string> parsePolicyName(std::string_view text) {
  if (!text.empty() && !model::checkLabelValue(text)) return std::string(text);
  return model::Error{model::quote(text) + " is not a name: up to 63 letters, digits, '-', '_' or '.'"};
}

model::Result<bool> parseSwitch(std::string_view text) {
  const std::string word = model::lowerCase(model::trim(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return model::Error{model::quote(text) + " is not true or false"};
}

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
