#include "policies.hpp"

#include <fmt/format.h>

namespace draino::sim {
namespace {

using model::formatDuration;

constexpr const char* kQuarantine = "{after: 2, within: 1d}";

/// The keys that the command line and a ConfigMap are both given.
Policy randomCommonKeys(Dice& dice, bool heartbeats) {
  Policy policy;
  if (dice.chance(85)) policy.conditions.push_back({"KernelDeadlock", "True", dice.oneOf<Duration>({0s, 0s, 45s})});
  if (policy.conditions.empty() || dice.chance(60)) {
    policy.conditions.push_back({"Ready", "Unknown", dice.oneOf<Duration>({0s, 30s, 90s})});
  }
  policy.onTaint = dice.chance(30);
  if (heartbeats && dice.chance(60)) policy.heartbeatTimeout = dice.oneOf<Duration>({60s, 90s});
  policy.keeps = dice.oneOf({"", "", "x", "y"});
  policy.maxGracePeriod = dice.oneOf<Duration>({5s, 40s, 8min});
  policy.evicts = {dice.chance(30), dice.chance(60), dice.chance(60), dice.chance(60)};
  policy.drainBuffer = dice.oneOf<Duration>({0s, 0s, 30s, 2min});
  policy.maxConcurrentDrains = dice.between(1, 3);
  policy.maxCordoned = dice.oneOf<Limit>({{1}, {2}, {50, true}, {100, true}, {100, true}});
  if (dice.chance(50)) policy.forceDeleteAfter = dice.oneOf<Duration>({10s, 1min});
  policy.capacityCheck = dice.oneOf({"require", "require", "prefer", "off"});
  return policy;
}

void clearTheWay(Dice& dice, Policy& policy) {
  policy.evicts = {false, true, true, true};
  policy.maxCordoned = {100, true};
  policy.maxConcurrentDrains = dice.oneOf({1, 1, 2});
  policy.drainBuffer = 0s;
  policy.skipDrain = false;
  policy.keeps.clear();
  if (dice.chance(70)) policy.capacityCheck = "off";
}

void addMaintenanceKeys(Dice& dice, const Flags& flags, Policy& policy) {
  if (flags.mostlyPlanned) clearTheWay(dice, policy);
  if (dice.chance(flags.mostlyPlanned ? 70 : 55)) policy.roll = dice.oneOf({"r1", "r1", "r2"});
  policy.outdated = dice.chance(25);
  policy.agesNodes = dice.chance(25);
  policy.planned = !policy.heartbeatTimeout && dice.chance(25);
  if (flags.alerts && dice.chance(60)) policy.holdOnAlert = dice.pick(kAlertMatchers);
  if (!policy.roll.empty() && flags.mostlyPlanned && dice.chance(25)) policy.dryRun = true;
  if (policy.dryRun && dice.chance(85)) policy.window = kEarlyWindow;
  policy.afterDrain = dice.oneOf<std::vector<std::string>>(
      {{}, {}, {"reboot"}, {"reboot"}, {"fence"}, {"replace"}, {"reboot", "replace"}, {"fence", "reboot", "replace"}});
  if (flags.mostlyPlanned && dice.chance(30)) policy.afterDrain.clear();
  if (flags.mostlyPlanned && !policy.dryRun && dice.chance(20)) {
    policy.roll.clear();
    policy.agesNodes = false;
    policy.outdated = true;
    policy.afterDrain = {"replace"};
  }
  policy.quarantines = dice.chance(20);
  policy.excludesFromLoadBalancers = dice.chance(30);
  if (policy.excludesFromLoadBalancers && dice.chance(50)) policy.loadBalancerDelay = 20s;
  policy.settleTimeout = dice.oneOf<Duration>({30s, 2min, 15min});
  policy.maxFailed = dice.oneOf({0, 0, 0, 1, 5});
  policy.canary = dice.oneOf({0, 1, 1, 2});
  policy.waves = dice.chance(70);
  policy.soak = dice.oneOf<Duration>({0s, 0s, 40s, 2min});
  policy.notices = flags.notices && dice.chance(70);
  if (policy.waves && flags.mostlyPlanned && dice.chance(40)) policy.maxConcurrentDrains = 3;
  if (!flags.onlyRolls) return;
  policy.roll = "r1";
  policy.afterDrain =
      dice.oneOf<std::vector<std::string>>({{"reboot"}, {"reboot"}, {"reboot", "replace"}, {"replace"}});
  policy.settleTimeout = dice.oneOf<Duration>({30s, 2min});
  policy.dryRun = false;
}

/// Only keys that a ConfigMap sets too, since the flags are its defaults.
void addPlatformWork(Dice& dice, Policy& policy) {
  if (dice.chance(60)) policy.roll = "r1";
  policy.afterDrain = dice.oneOf<std::vector<std::string>>({{}, {"reboot"}, {"reboot"}, {"reboot", "replace"}});
  policy.quarantines = dice.chance(40);
  policy.settleTimeout = 2min;
  policy.canary = dice.oneOf({0, 1});
}

/// The flags' defaults, with no selector, trigger or pace.
Policy requesterOf(Policy policy, const std::string& ns) {
  policy.ns = ns;
  policy.name = ns.empty() ? "request" : "@request";
  policy.isRequest = true;
  policy.pool.clear();
  policy.conditions.clear();
  policy.onTaint = false;
  policy.roll.clear();
  policy.afterDrain.clear();
  policy.notices = false;
  policy.heartbeatTimeout.reset();
  policy.drainBuffer = 0s;
  policy.maxCordoned = {100, true};
  return policy;
}

std::string triggerText(const Trigger& trigger) {
  return fmt::format("{}={},{}", trigger.type, trigger.status, formatDuration(trigger.duration));
}

std::string selectorText(Dice& dice, const std::string& pool) {
  if (pool.empty()) return "nodeSelector: '*'";
  return dice.oneOf({"nodeSelector: pool=" + pool, "nodeLabels: [pool=" + pool + "]",
                     "nodeLabelExpr: metadata.labels.pool == '" + pool + "'"});
}

std::vector<std::string> keyLines(Dice& dice, const Policy& policy) {
  std::vector<std::string> lines{
      "name: " + policy.name,
      selectorText(dice, policy.pool),
      "maxGracePeriod: " + formatDuration(policy.maxGracePeriod),
      fmt::format("evictDaemonSetPods: {}", policy.evicts.daemonSet),
      fmt::format("evictStatefulSetPods: {}", policy.evicts.statefulSet),
      fmt::format("evictEmptyDirPods: {}", policy.evicts.emptyDir),
      fmt::format("evictUnreplicatedPods: {}", policy.evicts.unreplicated),
      "drainBuffer: " + formatDuration(policy.drainBuffer),
      fmt::format("maxConcurrentDrains: {}", policy.maxConcurrentDrains),
      "maxCordoned: " + policy.maxCordoned.text(),
      "forceDeleteAfter: " + (policy.forceDeleteAfter ? formatDuration(*policy.forceDeleteAfter) : "never"),
      "capacityCheck: " + policy.capacityCheck,
      "conditions:"};
  for (const Trigger& trigger : policy.conditions) lines.push_back("- " + triggerText(trigger));
  if (policy.onTaint) lines.push_back(fmt::format("taints: [{}]", kBadTaint));
  if (policy.heartbeatTimeout) lines.push_back("heartbeatTimeout: " + formatDuration(*policy.heartbeatTimeout));
  if (!policy.keeps.empty()) lines.push_back("protectedPodAnnotations: keep=" + policy.keeps);
  if (!policy.keepsTier.empty()) lines.push_back("protectedPods: [{selector: tier=" + policy.keepsTier + "}]");
  if (policy.skipDrain) lines.emplace_back("skipDrain: true");
  if (policy.dryRun) lines.emplace_back("dryRun: true");
  if (policy.window) {
    const auto clock = [](auto time) { return fmt::format("'{:02}:{:02}'", time.count() / 60, time.count() % 60); };
    lines.push_back(fmt::format("windows: [{{days: [Mon-Sun], start: {}, end: {}, timeZone: UTC}}]",
                                clock(policy.window->first), clock(policy.window->second)));
  }
  if (policy.neverUncordons) lines.emplace_back("uncordonAfter: never");
  if (policy.uncordonAfter) lines.push_back("uncordonAfter: " + formatDuration(*policy.uncordonAfter));
  if (policy.recycles) lines.push_back("recyclePods: [{selector: stale, maxAge: " + formatDuration(kRecycleAge) + "}]");
  if (!policy.roll.empty()) lines.push_back("roll: " + policy.roll);
  if (policy.outdated) lines.emplace_back("outdated: {kubeletVersion: '<1.34'}");
  if (policy.agesNodes) lines.push_back("maxNodeAge: " + formatDuration(kMaxNodeAge));
  if (!policy.holdOnAlert.empty()) lines.push_back("holdOnAlerts: ['" + policy.holdOnAlert + "']");
  if (policy.planned) lines.emplace_back("planned: true");
  lines.push_back(fmt::format("afterDrain: [{}]", fmt::join(policy.afterDrain, ", ")));
  lines.push_back(fmt::format("quarantine: {}", policy.quarantines ? kQuarantine : "off"));
  lines.push_back("settleTimeout: " + formatDuration(policy.settleTimeout));
  if (policy.maxFailed > 0) lines.push_back(fmt::format("maxFailed: {}", policy.maxFailed));
  lines.push_back(fmt::format("canary: {}", policy.canary));
  if (!policy.waves) lines.emplace_back("waveLabel: off");
  if (policy.soak > 0s) lines.push_back("soak: " + formatDuration(policy.soak));
  if (!policy.after.empty()) lines.push_back("after: " + policy.after);
  if (policy.notices) lines.emplace_back("notices: true");
  if (policy.loadBalancerDelay > 0s) lines.push_back("loadBalancerDelay: " + formatDuration(policy.loadBalancerDelay));
  if (policy.excludesFromLoadBalancers) lines.emplace_back("excludeFromLoadBalancers: true");
  return lines;
}

void addKeyFlags(const Policy& policy, std::vector<std::string>& args) {
  args.push_back("--max-grace-period=" + formatDuration(policy.maxGracePeriod));
  args.push_back("--drain-buffer=" + formatDuration(policy.drainBuffer));
  args.push_back(fmt::format("--max-concurrent-drains={}", policy.maxConcurrentDrains));
  args.push_back("--max-cordoned=" + policy.maxCordoned.text());
  args.push_back("--capacity-check=" + policy.capacityCheck);
  args.push_back("--settle-timeout=" + formatDuration(policy.settleTimeout));
  args.push_back(fmt::format("--canary={}", policy.canary));
  for (const std::string& action : policy.afterDrain) args.push_back("--after-drain=" + action);
  if (policy.quarantines) args.push_back(fmt::format("--quarantine={}", kQuarantine));
  if (!policy.keeps.empty()) args.push_back("--protected-pod-annotation=keep=" + policy.keeps);
  if (policy.evicts.daemonSet) args.emplace_back("--evict-daemonset-pods");
  if (policy.evicts.statefulSet) args.emplace_back("--evict-statefulset-pods");
  if (policy.evicts.emptyDir) args.emplace_back("--evict-emptydir-pods");
  if (policy.evicts.unreplicated) args.emplace_back("--evict-unreplicated-pods");
  if (policy.forceDeleteAfter) args.push_back("--force-delete-after=" + formatDuration(*policy.forceDeleteAfter));
}

void addActionFlags(const Flags& flags, std::vector<std::string>& args) {
  args.push_back(fmt::format("--action={{name: reboot, annotate: {{{}: 'true'}}, {}timeout: 2m}}", kRebootMark,
                             flags.agentUnmarks ? "" : "until: rebooted, "));
  args.push_back(
      fmt::format("--action={{name: fence, timeout: 90s, create: {{apiVersion: example.com/v1, "
                  "kind: RemediationTemplate, namespace: {}, name: default}}}}",
                  kRemediators));
  args.emplace_back("--action={name: replace, deleteNode: true, timeout: 2m}");
}

void addTriggerFlags(const Policy& policy, std::vector<std::string>& args) {
  if (!policy.pool.empty()) args.push_back("--node-label=pool=" + policy.pool);
  if (!policy.roll.empty()) args.push_back("--roll=" + policy.roll);
  if (policy.notices) args.emplace_back("--notices");
  if (policy.onTaint) args.push_back(fmt::format("--taint={}", kBadTaint));
  if (policy.heartbeatTimeout) args.push_back("--heartbeat-timeout=" + formatDuration(*policy.heartbeatTimeout));
  for (const Trigger& trigger : policy.conditions) args.push_back(triggerText(trigger));
}

}  // namespace

std::string Policy::id() const {
  return ns.empty() ? name : ns + '/' + name;
}

Flags randomFlags(Dice& dice) {
  Flags flags;
  flags.heartbeats = dice.chance(15);
  flags.platform = randomCommonKeys(dice, flags.heartbeats);
  flags.platform.name = "platform";
  if (dice.chance(30)) flags.platform.pool = dice.pick(kTenants);
  flags.hasPlatform = dice.chance(55);
  flags.poolsGrantedByDefault = dice.chance(60);
  if (dice.chance(15)) flags.forbiddenPool = dice.pick(kTenants);
  flags.maxCordoned = dice.oneOf<Limit>({{2}, {33, true}, {60, true}, {100, true}});
  flags.maxConcurrentDrains = dice.oneOf({1, 2, 3, 10});
  flags.evictionRate = dice.oneOf({0.2, 1.0, 100.0});
  flags.breakerCooldown = dice.oneOf<Duration>({20s, 2min});
  flags.allowForceDelete = dice.chance(60);
  flags.retryPeriod = dice.oneOf<Duration>({5s, 15s, 15s, 15s});
  flags.allowPodPatch = dice.chance(60);
  flags.surgeTimeout = dice.oneOf<Duration>({40s, 150s, 10min});
  flags.handshakeLimit = dice.oneOf<Duration>({1min, 1h, 1h});
  if (dice.chance(20)) flags.protectionLimit = dice.oneOf<Duration>({30s, 2min});
  flags.maintenance = dice.chance(60);
  flags.mostlyPlanned = flags.maintenance && dice.chance(60);
  if (flags.mostlyPlanned) {
    clearTheWay(dice, flags.platform);
    flags.maxCordoned = {100, true};
    flags.poolsGrantedByDefault = true;
  }
  if (flags.maintenance && flags.hasPlatform && dice.chance(50)) addPlatformWork(dice, flags.platform);
  if (flags.maintenance && dice.chance(40))
    flags.badPatch = dice.oneOf({BadPatch::DiesLater, BadPatch::BreaksDaemonSets, BadPatch::BreaksPods});
  flags.onlyRolls = flags.mostlyPlanned && flags.badPatch != BadPatch::None;
  if (flags.onlyRolls) flags.maxConcurrentDrains = 10;
  flags.agentUnmarks = dice.chance(30);
  flags.mostlyRecycling = !flags.maintenance && dice.chance(15);
  flags.alerts = flags.maintenance && !flags.onlyRolls && dice.chance(60);
  if (flags.alerts && dice.chance(60)) flags.platform.holdOnAlert = kAlertMatchers.front();
  flags.notices = flags.maintenance && dice.chance(30);
  flags.platform.notices = flags.notices && flags.hasPlatform && dice.chance(40);
  flags.requesters.push_back(requesterOf(flags.platform, ""));
  for (const char* ns : kTenants) flags.requesters.push_back(requesterOf(flags.platform, ns));
  return flags;
}

std::vector<Policy> randomPolicies(Dice& dice, const Flags& flags, const std::string& ns) {
  std::vector<Policy> policies;
  for (const char* name :
       dice.oneOf<std::vector<const char*>>({{"first"}, {"first"}, {"second"}, {"first", "second"}})) {
    Policy& policy = policies.emplace_back(randomCommonKeys(dice, flags.heartbeats));
    policy.ns = ns;
    policy.name = name;
    policy.pool = dice.oneOf<std::string>({ns, ns, "", "", dice.pick(kTenants)});
    policy.keepsTier = dice.oneOf({"", "", "", "db"});
    policy.skipDrain = dice.chance(10);
    policy.dryRun = dice.chance(8);
    if (dice.chance(15)) policy.window = dice.chance(50) ? kEarlyWindow : std::pair(5min, 1200min);
    policy.neverUncordons = dice.chance(5);
    if (!policy.neverUncordons && dice.chance(30)) policy.uncordonAfter = dice.oneOf<Duration>({0s, 1min});
    policy.recycles = dice.chance(20);
    if (flags.maintenance) addMaintenanceKeys(dice, flags, policy);
    if (policies.size() == 2 && policy.plans() && policies.front().plans() && !policies.front().dryRun &&
        dice.chance(60))
      policy.after = policies.front().name;
    if (!flags.mostlyRecycling) continue;
    clearTheWay(dice, policy);
    policy.pool.clear();
    policy.conditions = {{"Ready", "Unknown", 90s}};
    policy.recycles = policies.size() == 1;
    policy.drainBuffer = 30s;
  }
  return policies;
}

std::vector<std::string> commandLine(const Flags& flags, const std::string& installation) {
  std::vector<std::string> args{"--leader-election-token-name=" + installation,
                                "--leader-election-lease-duration=" + formatDuration(flags.leaseDuration()),
                                "--leader-election-renew-deadline=" + formatDuration(flags.renewDeadline()),
                                "--leader-election-retry-period=" + formatDuration(flags.retryPeriod),
                                "--cluster-max-cordoned=" + flags.maxCordoned.text(),
                                fmt::format("--cluster-max-concurrent-drains={}", flags.maxConcurrentDrains),
                                fmt::format("--eviction-rate={}", flags.evictionRate),
                                "--breaker-cooldown=" + formatDuration(flags.breakerCooldown)};
  if (flags.poolsGrantedByDefault) args.emplace_back("--default-allowed-nodes=pool={namespace}");
  if (!flags.forbiddenPool.empty()) args.push_back("--max-allowed-nodes=pool!=" + flags.forbiddenPool);
  if (flags.allowForceDelete) args.emplace_back("--allow-force-delete");
  if (flags.allowPodPatch) {
    args.insert(args.end(), {"--allow-pod-patch", "--surge-timeout=" + formatDuration(flags.surgeTimeout),
                             "--handshake-limit=" + formatDuration(flags.handshakeLimit)});
  }
  if (flags.protectionLimit) args.push_back("--protection-limit=" + formatDuration(*flags.protectionLimit));
  if (flags.maintenance) addActionFlags(flags, args);
  // Nothing connects to it: the replicas' queries are answered in the process.
  if (flags.alerts) args.emplace_back("--alertmanager-url=http://alertmanager.invalid");
  if (!flags.platform.holdOnAlert.empty()) args.push_back("--hold-on-alert=" + flags.platform.holdOnAlert);
  addKeyFlags(flags.platform, args);
  if (flags.hasPlatform) addTriggerFlags(flags.platform, args);
  return args;
}

std::string policyText(Dice& dice, const std::vector<Policy>& policies) {
  std::string text = policies.empty() ? "" : "configs:\n";
  for (const Policy& policy : policies) text += fmt::format("- {}\n", fmt::join(keyLines(dice, policy), "\n  "));
  return text;
}

}  // namespace draino::sim
