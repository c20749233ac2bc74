#include "flag_table.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"
#include "draino/policy/grant.hpp"

namespace draino::options {
namespace {

using model::Error;
using model::quote;
using model::Result;

template <class Number>
std::optional<Number> wholeTextAs(std::string_view text) {
  Number number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  return fault == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

Result<int> parseCount(std::string_view text) {
  const auto count = wholeTextAs<int>(text);
  if (!count || *count < 1) return Error{quote(text) + " is not a whole number above 0"};
  return *count;
}

Result<double> parseRate(std::string_view text) {
  const auto rate = wholeTextAs<double>(text);
  if (!rate || std::isnan(*rate) || *rate < 0.001 || *rate > 1e9) {
    return Error{quote(text) + " is not a rate from 0.001 to 1e9 a second"};
  }
  return *rate;
}

Result<std::optional<model::Duration>> parseDurationOrNever(std::string_view text) {
  if (model::lowerCase(text) == "never") return std::optional<model::Duration>();
  const auto duration = model::parseDuration(text);
  if (!duration) return duration.error();
  if (*duration == model::Duration::zero()) return Error{"0 would lift every protection at once; write never, or 1s"};
  return std::optional(*duration);
}

Result<std::string> anyText(std::string_view text) {
  return std::string(text);
}

Result<std::string> parseSecretFile(std::string_view text) {
  if (text.find("://") == std::string_view::npos) return anyText(text);
  return Error{"the address is a secret, so give the name of a file that holds it"};
}

Result<std::string> parseNamespace(std::string_view text) {
  return model::isDnsLabel(text) ? anyText(text) : Error{quote(text) + " is not the name of a namespace"};
}

Result<std::string> parseOptionalNamespace(std::string_view text) {
  return text.empty() ? anyText(text) : parseNamespace(text);
}

Result<std::string> parseObjectName(std::string_view text) {
  if (model::isDnsSubdomain(text)) return anyText(text);
  return Error{quote(text) + " is not a name: lower-case letters, digits, '-' and '.'"};
}

Result<std::string> parseConfigName(std::string_view text) {
  return text.empty() ? anyText(text) : parseObjectName(text);
}

/// Empty is an error too: an unset variable must not lift --max-allowed-nodes.
Result<std::string> parseGrantTemplate(std::string_view text) {
  const auto selector = policy::parseAllowedNodes(text, "namespace");
  return selector ? anyText(text) : selector.error();
}

Result<std::string> parseDefaultGrant(std::string_view text) {
  return text.empty() ? anyText(text) : parseGrantTemplate(text);
}

std::optional<Error> storeListen(std::string_view text, ServiceOptions& options) {
  const std::size_t colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : wholeTextAs<std::uint16_t>(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!port || host.find_first_of(bracketed ? "[]/ " : "[]/ :") != std::string_view::npos) {
    return Error{quote(text) + " is not an address, such as :10002, 127.0.0.1:10002 or [::1]:10002"};
  }
  options.listenHost = host;
  options.listenPort = *port;
  return std::nullopt;
}

std::optional<Error> storeActions(std::string_view text, policy::Settings& settings) {
  auto actions = policy::parseActions(text);
  if (!actions) return actions.error();
  for (policy::Action& action : *actions) {
    if (settings.action(action.name) != nullptr) return Error{"two actions are named " + quote(action.name)};
    settings.actions.push_back(std::move(action));
  }
  return std::nullopt;
}

/// Collects flags under one heading of --help after another.
class FlagTable {
 public:
  void group(std::string heading) { group_ = std::move(heading); }

  template <class Target, class Parse>
  OwnFlag& add(std::string name, std::string placeholder, Target& target, Parse parse, std::string help) {
    const auto store = [&target, parse](const std::string& text) -> std::optional<Error> {
      const auto value = parse(text);
      if (!value) return value.error();
      target = static_cast<Target>(*value);
      return std::nullopt;
    };
    return add(std::move(name), std::move(placeholder), store, std::move(help));
  }

  OwnFlag& add(std::string name, std::string placeholder, decltype(OwnFlag::store) store, std::string help) {
    const Flag::Shape shape = placeholder.empty() ? Flag::Shape::Switch : Flag::Shape::Value;
    flags_.push_back({{std::move(name), shape, std::move(help), std::move(placeholder), group_}, std::move(store)});
    return flags_.back();
  }

  OwnFlag& duration(std::string name, model::Duration& target, std::string_view help) {
    return add(std::move(name), "DURATION", target, model::parseDuration,
               withDefault(help, model::formatDuration(target)));
  }

  OwnFlag& share(std::string name, model::Share& target, std::string_view help) {
    return add(std::move(name), "N|N%", target, model::parseShare, withDefault(help, model::formatShare(target)));
  }

  template <class Value>
  static std::string withDefault(std::string_view help, const Value& value) {
    return fmt::format("{} [{}]", help, value);
  }

  std::vector<OwnFlag> take() { return std::move(flags_); }

 private:
  std::string group_;
  std::vector<OwnFlag> flags_;
};

void addTenancyFlags(FlagTable& table, policy::Settings& settings) {
  table.group("Tenants");
  table.add("config-name", "NAME", settings.configName, parseConfigName,
            FlagTable::withDefault("Name of the tenants' ConfigMaps; empty turns tenants off", settings.configName));
  table.add("default-allowed-nodes", "SELECTOR", settings.defaultAllowedNodes, parseDefaultGrant,
            "Grant of a namespace that has none, such as tenant={namespace} or *");
  table.add("max-allowed-nodes", "SELECTOR", settings.maxAllowedNodes, parseGrantTemplate, "Bound on every grant");
  table.duration("grace-period-limit", settings.gracePeriodLimit, "Bound on a tenant's maxGracePeriod");
}

void addLimitFlags(FlagTable& table, policy::Settings& settings) {
  policy::ClusterLimits& limits = settings.limits;
  table.group("Cluster-wide limits");
  table.share("cluster-max-cordoned", limits.maxCordoned, "Most nodes cordoned, by anyone");
  table.add("cluster-max-concurrent-drains", "N", limits.maxConcurrentDrains, parseCount,
            FlagTable::withDefault("Most drains, and most actions, at once", limits.maxConcurrentDrains));
  table.add("eviction-rate", "RATE", limits.evictionRate, parseRate,
            FlagTable::withDefault("Evictions a second", limits.evictionRate));
  table.share("unhealthy-zone-threshold", limits.unhealthyZoneThreshold, "Unhealthy nodes that stop work in a zone");
  table.duration("breaker-cooldown", limits.breakerCooldown, "How long a zone must be back under the threshold");
  table.duration("node-startup-grace-period", limits.nodeStartupGracePeriod, "Before a new node counts as silent");
  table.duration("eviction-headroom", settings.evictionHeadroom,
                 "Wait past the grace period before a drain is blocked");
  table.add("allow-force-delete", "", settings.allowForceDelete, parseSwitchValue, "Let forceDeleteAfter take effect");
}

void addPodFlags(FlagTable& table, policy::Settings& settings) {
  table.group("Moving pods");
  table.add("allow-pod-patch", "", settings.allowPodPatch, parseSwitchValue, "Let surge and handshake take effect");
  table.duration("surge-timeout", settings.surgeTimeout, "How long a surge waits for the replacement");
  table.duration("handshake-limit", settings.handshakeLimit, "Bound on a workload's handshake");
  table.duration("finish-limit", settings.finishLimit, "Bound on a workload's finish");
  table.add("protection-limit", "DURATION", settings.protectionLimit, parseDurationOrNever,
            FlagTable::withDefault("How long into a drain tenants can keep their pods", "never"));
  table.duration("volume-detach-timeout", settings.volumeDetachTimeout,
                 "How long a drain waits for evicted pods' volumes to detach");
}

void addActionFlags(FlagTable& table, policy::Settings& settings) {
  table.group("After the drain");
  const auto store = [&settings](const std::string& text) { return storeActions(text, settings); };
  table.add("action", "YAML", store, "Define an action, such as {name: replace, deleteNode: true}").flag.shape =
      Flag::Shape::List;
  table.add(
      "maintenance-lease-namespace", "NAME", settings.maintenanceLeaseNamespace, parseOptionalNamespace,
      FlagTable::withDefault("Where medik8s keeps nodes' Leases; empty for none", settings.maintenanceLeaseNamespace));
}

void addAlertingFlags(FlagTable& table, ServiceOptions& options) {
  table.group("Alerts and messages");
  table.add("alertmanager-url", "URL", options.alertmanagerUrl, anyText, "Alertmanager to ask for holdOnAlerts")
      .published = false;
  table
      .add("alertmanager-url-file", "FILE", options.alertmanagerUrlFile, parseSecretFile,
           "File with that address, if it holds a password")
      .published = false;
  table
      .duration("alertmanager-warm-up", options.alertmanagerWarmUp,
                "How long after its start Alertmanager may lack alerts")
      .published = false;
  table
      .add("webhook-url-file", "FILE", options.webhookUrlFile, parseSecretFile,
           "File with an address that is told each change of a node's state")
      .published = false;
}

void addProcessFlags(FlagTable& table, ServiceOptions& options) {
  policy::Settings& settings = options.settings;
  table.group("Leader election");
  table.add("namespace", "NAME", settings.ownNamespace, parseNamespace,
            FlagTable::withDefault("Namespace of the service and its Lease", settings.ownNamespace));
  table.add("leader-election-token-name", "NAME", settings.installation, parseObjectName,
            FlagTable::withDefault("Name of the Lease and the installation", settings.installation));
  table.duration("leader-election-lease-duration", options.leaseDuration, "How long a standby waits").published = false;
  table.duration("leader-election-renew-deadline", options.renewDeadline, "How long a leader acts without renewing")
      .published = false;
  table.duration("leader-election-retry-period", options.retryPeriod, "Time between tries").published = false;

  table.group("Process");
  table.add("kubeconfig", "FILE", options.kubeconfig, anyText, "Kubeconfig, for use outside a pod").published = false;
  table.add("master", "URL", options.master, anyText, "Address of the API server").published = false;
  table
      .add("kube-api-qps", "RATE", options.kubeApiQps, parseRate,
           FlagTable::withDefault("API requests a second", options.kubeApiQps))
      .published = false;
  table
      .add("kube-api-burst", "N", options.kubeApiBurst, parseCount,
           FlagTable::withDefault("API requests in a burst", options.kubeApiBurst))
      .published = false;
  const auto listen = [&options](const std::string& text) { return storeListen(text, options); };
  table
      .add("listen", "HOST:PORT", listen,
           fmt::format("Address of /healthz, /readyz and /metrics [:{}]", options.listenPort))
      .published = false;
  OwnFlag& debug = table.add("debug", "", options.debug, parseSwitchValue, "Log in more detail");
  debug.flag.letter = 'd';
  debug.published = false;
}

Flag flagOfKey(const policy::Key& key) {
  using Role = policy::Key::Role;
  Flag flag{std::string(key.flag), key.shape, std::string(key.help), key.shape == Flag::Shape::Switch ? "" : "VALUE"};
  flag.group = key.role == Role::Setting ? "Platform policy, and defaults for tenants" : "Platform policy";
  if (const yaml::Node unset = key.write({}); unset.quoted) flag.help = FlagTable::withDefault(key.help, unset.text);
  return flag;
}

}  // namespace

std::vector<OwnFlag> ownFlags(ServiceOptions& options) {
  FlagTable table;
  addTenancyFlags(table, options.settings);
  addLimitFlags(table, options.settings);
  addPodFlags(table, options.settings);
  addActionFlags(table, options.settings);
  addAlertingFlags(table, options);
  addProcessFlags(table, options);
  return table.take();
}

std::vector<Flag> keyFlags() {
  std::vector<Flag> flags;
  for (const policy::Key& key : policy::keys()) flags.push_back(flagOfKey(key));
  return flags;
}

std::vector<Flag> serviceFlags() {
  ServiceOptions defaults;
  std::vector<Flag> flags = keyFlags();
  for (OwnFlag& own : ownFlags(defaults)) flags.push_back(std::move(own.flag));
  return flags;
}

}  // namespace draino::options
