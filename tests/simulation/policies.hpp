// Policies and flags as the simulation means them. The service gets them only as text.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "dice.hpp"

namespace draino::sim {

/// Each is a tenant's namespace, and a pool of nodes.
inline constexpr std::array<const char*, 3> kTenants{"red", "blue", "green"};
inline constexpr const char* kOwnNamespace = "kube-system";
inline constexpr const char* kInstallation = "draino";
inline constexpr const char* kRivalInstallation = "rival";
inline constexpr const char* kBadTaint = "example.com/bad";
inline constexpr const char* kRebootMark = "example.com/reboot";
inline constexpr const char* kRemediators = "remediators";
inline constexpr std::array<const char*, 2> kAlertMatchers{R"(severity="critical")", R"(severity="warning")"};
/// It closes halfway through the faults, and stays closed.
inline constexpr std::pair kEarlyWindow{0min, 4min};
/// Longer than any run, so that a node has one turn for it.
inline constexpr Duration kMaxNodeAge = 24h;
inline constexpr Duration kRecycleAge = 3min;
inline constexpr Duration kEvictionHeadroom = 30s;

struct Limit {
  int amount = 0;
  bool percent = false;

  int of(int total) const { return percent ? (total * amount + 99) / 100 : amount; }
  std::string text() const { return std::to_string(amount) + (percent ? "%" : ""); }
};

/// What a reboot may do to a node, beyond never returning or leaving it outdated.
enum class BadPatch : std::uint8_t { None, DiesLater, BreaksDaemonSets, BreaksPods };

struct Trigger {
  std::string type;
  std::string status;
  Duration duration{};
};

struct Kinds {
  bool daemonSet = false;
  bool statefulSet = false;
  bool emptyDir = false;
  bool unreplicated = false;
};

struct Policy {
  /// Empty for the platform's, and for that of an admin's request.
  std::string ns;
  std::string name;
  /// Empty selects every node.
  std::string pool;
  std::vector<Trigger> conditions;
  bool onTaint = false;
  std::optional<Duration> heartbeatTimeout;
  /// Protects the pods whose annotation `keep` has this value.
  std::string keeps;
  /// Protects the pods whose label `tier` has this value.
  std::string keepsTier;
  Duration maxGracePeriod{};
  Kinds evicts;
  bool skipDrain = false;
  bool dryRun = false;
  Duration drainBuffer{};
  int maxConcurrentDrains = 1;
  Limit maxCordoned;
  /// From and to, since midnight UTC, which is when a run starts.
  std::optional<std::pair<std::chrono::minutes, std::chrono::minutes>> window;
  std::optional<Duration> uncordonAfter;
  bool neverUncordons = false;
  std::optional<Duration> forceDeleteAfter;
  std::string capacityCheck;
  /// Recycles the pods with the label `stale`.
  bool recycles = false;
  std::string roll;
  bool outdated = false;
  /// It has `maxNodeAge`.
  bool agesNodes = false;
  bool planned = false;
  /// One matcher, or none.
  std::string holdOnAlert;
  std::vector<std::string> afterDrain;
  bool quarantines = false;
  bool excludesFromLoadBalancers = false;
  Duration loadBalancerDelay{};
  Duration settleTimeout = 15min;
  int maxFailed = 0;
  int canary = 1;
  /// By zone.
  bool waves = true;
  Duration soak{};
  /// The name of a policy of its namespace, or none.
  std::string after;
  bool notices = false;
  /// It stands for the requests of its namespace.
  bool isRequest = false;

  std::string id() const;
  bool plans() const { return planned || outdated || agesNodes || !roll.empty(); }
  bool selects(const std::string& nodesPool) const { return pool.empty() || pool == nodesPool; }
};

struct Flags {
  /// Its keys, but for selectors and triggers, hold even if it is not in force.
  Policy platform;
  bool hasPlatform = false;
  bool poolsGrantedByDefault = false;
  /// No grant reaches this pool.
  std::string forbiddenPool;
  Limit maxCordoned;
  int maxConcurrentDrains = 0;
  double evictionRate = 0;
  Duration breakerCooldown{};
  bool allowForceDelete = false;
  Duration retryPeriod{};
  /// Whether nodes renew Leases, and policies may time them.
  bool heartbeats = false;
  bool allowPodPatch = false;
  Duration surgeTimeout{};
  Duration handshakeLimit{};
  std::optional<Duration> protectionLimit;
  /// Whether there are actions, and tenants and admins plan work.
  bool maintenance = false;
  /// Little but its own limits holds planned work back, so that a run gets as far as the actions.
  bool mostlyPlanned = false;
  BadPatch badPatch = BadPatch::None;
  /// Every policy rolls and reboots, and no pod is marked to stay, so that the bad patch gets its chance.
  bool onlyRolls = false;
  /// The action `reboot` has the default `until`, and its agent takes the mark off a moment before it reboots.
  bool agentUnmarks = false;
  /// Each tenant has a policy that recycles, with little in its way but drainBuffer.
  bool mostlyRecycling = false;
  /// Whether providers take nodes away.
  bool notices = false;
  /// Whether there is an Alertmanager.
  bool alerts = false;
  /// What `draino/request` amounts to: for admins, and for each tenant.
  std::vector<Policy> requesters;

  Duration renewDeadline() const { return retryPeriod * 3; }
  Duration leaseDuration() const { return retryPeriod * 4; }
};

Flags randomFlags(Dice& dice);
std::vector<Policy> randomPolicies(Dice& dice, const Flags& flags, const std::string& ns);
std::vector<std::string> commandLine(const Flags& flags, const std::string& installation);
std::string policyText(Dice& dice, const std::vector<Policy>& policies);

}  // namespace draino::sim
