#include "draino/options/service_options.hpp"

#include <doctest/doctest.h>

#include <fstream>
#include <iterator>

namespace draino::options {
namespace {

using namespace std::chrono_literals;
using Args = std::vector<std::string>;

model::Result<ServiceOptions> parse(const Args& args, const model::Labels& variables = {}) {
  return parseServiceOptions(args, [&](const std::string& name) {
    const std::string* value = variables.find(name);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  });
}

ServiceOptions accepted(const Args& args, const model::Labels& variables = {}) {
  const auto options = parse(args, variables);
  if (!options) FAIL(options.error().message);
  return *options;
}

std::string platformOf(const ServiceOptions& options) {
  return yaml::toJson(policy::normalForm(options.settings.platform.value()));
}

}  // namespace

TEST_CASE("with no arguments there is no platform policy and no grant") {
  const ServiceOptions options = accepted({});
  CHECK_FALSE(options.settings.platform);
  CHECK(options.settings.defaultAllowedNodes.empty());
  CHECK(options.listenPort == 10002);
  CHECK(options.warnings.empty());
  CHECK(options.settingsArgs.empty());
}

TEST_CASE("conditions make a platform policy that selects every node") {
  const policy::Settings settings = accepted({"KernelDeadlock", "--skip-drain", "Ready=Unknown,10m"}).settings;
  CHECK(settings.platform->id() == "platform");
  CHECK(settings.platform->selects({}));
  CHECK(settings.platform->conditions.at(1).text() == "Ready=Unknown,10m");
  CHECK(settings.defaults.skipDrain);
  CHECK_FALSE(settings.defaults.hasTrigger());
}

TEST_CASE("a flag means the same in every form") {
  const std::string expression = "metadata.labels.a == \"b\"";
  const std::string expected =
      platformOf(accepted({"--drain-buffer=3m", "--node-label-expr=" + expression, "KernelDeadlock"}));
  CHECK(expected.find(R"("drainBuffer": "3m")") != std::string::npos);
  CHECK(platformOf(accepted({"--drain-buffer", "3m", "--node-label-expr", expression, "--", "KernelDeadlock"})) ==
        expected);
  CHECK(platformOf(accepted({"@" DRAINO_SOURCE_DIR "/tests/unit/options/arguments.txt"})) == expected);
  CHECK(platformOf(accepted({"KernelDeadlock"},
                            {{"DRAINO_DRAIN_BUFFER", "3m"}, {"DRAINO_NODE_LABEL_EXPR", expression}})) == expected);
}

TEST_CASE("the command line wins over the environment") {
  const model::Labels variables{{"DRAINO_DRY_RUN", "true"},
                                {"DRAINO_SKIP_DRAIN", "false"},
                                {"DRAINO_NAMESPACE", ""},
                                {"DRAINO_PROTECTED_POD_ANNOTATION", "a\nb=c\n"}};
  const policy::Policy defaults = accepted({}, variables).settings.defaults;
  CHECK((defaults.dryRun && !defaults.skipDrain && defaults.protectedPodAnnotations.size() == 2));
  CHECK_FALSE(accepted({"--no-dry-run"}, variables).settings.defaults.dryRun);
  CHECK(parse({}, {{"DRAINO_DEBUG", "maybe"}}).error().message.starts_with("DRAINO_DEBUG: "));
}

TEST_CASE("an empty value does not swallow the next argument") {
  for (const Args& args : {Args{"--config-name=", "A"}, Args{"--config-name", "", "A"}}) {
    const policy::Settings settings = accepted(args).settings;
    CHECK(settings.configName.empty());
    CHECK(settings.platform);
  }
}

TEST_CASE("every flag reaches its setting, and the published ones give the same settings again") {
  const ServiceOptions options = accepted({"-d",
                                           "--listen=[::1]:0",
                                           "--kubeconfig=/k",
                                           "--master=https://m.invalid",
                                           "--kube-api-qps=2.5",
                                           "--kube-api-burst=7",
                                           "--leader-election-lease-duration=9s",
                                           "--leader-election-renew-deadline=6s",
                                           "--leader-election-retry-period=1s",
                                           "--leader-election-token-name=t",
                                           "--namespace=n",
                                           "--config-name=c",
                                           "--default-allowed-nodes=*",
                                           "--max-allowed-nodes=t={namespace}",
                                           "--grace-period-limit=1h",
                                           "--eviction-headroom=1s",
                                           "--allow-force-delete",
                                           "--cluster-max-cordoned=5",
                                           "--cluster-max-concurrent-drains=3",
                                           "--eviction-rate=0.5",
                                           "--unhealthy-zone-threshold=70%",
                                           "--breaker-cooldown=2m",
                                           "--node-startup-grace-period=3m",
                                           "--evict-daemonset-pods=true",
                                           "--taint=a",
                                           "--taint=b",
                                           "--window={days: [Mon, Tue]}",
                                           "--protected-pod=[{selector: a}, {selector: b}]",
                                           "--node-selector=!spot",
                                           "A,5m"},
                                          {{"DRAINO_DRY_RUN", "1"}});
  CHECK((options.debug && options.listenHost == "::1" && options.listenPort == 0));
  CHECK((options.kubeconfig == "/k" && options.master == "https://m.invalid"));
  CHECK((options.kubeApiQps == 2.5 && options.kubeApiBurst == 7));
  CHECK((options.leaseDuration == 9s && options.renewDeadline == 6s && options.retryPeriod == 1s));
  const ServiceOptions again = accepted(options.settingsArgs);
  CHECK((again.kubeconfig.empty() && again.master.empty()));
  CHECK(platformOf(again) == platformOf(options));
  for (const policy::Settings& s : {options.settings, again.settings}) {
    CHECK((s.installation == "t" && s.ownNamespace == "n" && s.configName == "c" && s.allowForceDelete));
    CHECK((s.defaultAllowedNodes == "*" && s.maxAllowedNodes == "t={namespace}"));
    CHECK((s.gracePeriodLimit == 1h && s.evictionHeadroom == 1s));
    CHECK((s.limits.maxCordoned.of(99) == 5 && s.limits.maxConcurrentDrains == 3 && s.limits.evictionRate == 0.5));
    CHECK(s.limits.unhealthyZoneThreshold.of(10) == 7);
    CHECK((s.limits.breakerCooldown == 2min && s.limits.nodeStartupGracePeriod == 3min));
    CHECK((s.defaults.dryRun && s.defaults.evict.daemonSet && s.defaults.windows.at(0).days.count() == 2));
    CHECK((s.defaults.protectedPods.size() == 2 && s.platform->taints.size() == 2 &&
           !s.platform->selects({{"spot", ""}})));
  }
}

TEST_CASE("a bad command line gets one line that names the cause") {
  const std::vector<std::pair<Args, std::string>> cases{
      {{"--dry-run=false"}, "planetlabs/draino took it to mean --dry-run"},
      {{"--skip-drain=0"}, "--no-skip-drain"},
      {{"--dry-run", "false"}, "not a condition"},
      {{"--no-dry-run=true"}, "takes no value"},
      {{"--debug=x"}, "not true or false"},
      {{"--node-label=k=a", "--node-label=k=b", "A"}, "--node-label: \"k\" is given two values"},
      {{"--node-label-expr=metadata.labels.node-role.kubernetes.io/worker == 'true'", "A"},
       "metadata.labels['node-role.kubernetes.io/worker'] (at character 17)"},
      {{"--node-selector=", "A"}, "empty"},
      {{"--node-label=", "A"}, "not a valid key"},
      {{"--node-selector=a", "--node-selector=b"}, "twice"},
      {{"Ready"}, "write Ready=False"},
      {{""}, "needs a type"},
      {{"--max-grace-period=30"}, "--max-grace-period: the duration \"30\" needs a unit"},
      {{"--drain-buffer", "-1m"}, "negative"},
      {{"--drain-bufer=1m"}, "did you mean --drain-buffer?"},
      {{"--a\nb"}, "--a\\nb"},
      {{"-x"}, "-x"},
      {{"--kubeconfig", "--dry-run"}, "--kubeconfig needs a value"},
      {{"--namespace"}, "needs a value"},
      {{"--listen=10002"}, "not an address"},
      {{"--listen=:70000"}, "not an address"},
      {{"--eviction-rate=nan"}, "not a rate"},
      {{"--eviction-rate=0"}, "not a rate"},
      {{"--kube-api-burst=0"}, "above 0"},
      {{"--max-allowed-nodes="}, "empty"},
      {{"--default-allowed-nodes=t={ns}"}, "not a valid label value"},
      {{"--config-name=a,b"}, "not a name"},
      {{"--window={days: ["}, "--window: invalid YAML"},
      {{"--leader-election-renew-deadline=15s"}, "must be longer"},
      {{"--capacity-check=maybe"}, "not require, prefer or off"},
      {{"--recycle-pod={selector: app=a}"}, "no maxAge"},
      {{"@" DRAINO_SOURCE_DIR "/absent"}, "No such file"},
      {{"@" DRAINO_SOURCE_DIR}, "Is a directory"}};
  for (const auto& [args, expected] : cases) {
    const auto options = parse(args);
    const std::string message = options ? "accepted" : options.error().message;
    CHECK_MESSAGE(message.find(expected) != std::string::npos, (args[0] + ": " + message));
    CHECK(message.find('\n') == std::string::npos);
  }
}

TEST_CASE("flags that do nothing, or not what they did in planetlabs/draino, get a warning") {
  for (const char* flag : {"--evict-daemonset-pods=false", "--node-label=a", "--force-delete-after=1m",
                           "--config-name=", "--node-label-expr="}) {
    CHECK_MESSAGE(accepted({flag}).warnings.size() == 1, std::string(flag));
  }
  CHECK_FALSE(accepted({"--evict-daemonset-pods=false"}).settings.defaults.evict.daemonSet);
}

TEST_CASE("--help and the manual list every flag") {
  const std::string help = accepted({"-h"}).printAndExit;
  std::ifstream file(DRAINO_SOURCE_DIR "/docs/flags.md");
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const Flag& flag : serviceFlags()) {
    if (flag.group.empty()) continue;
    CHECK_MESSAGE(help.find("--" + flag.name) != std::string::npos, flag.name);
    CHECK_MESSAGE(manual.find("`--" + flag.name + "`") != std::string::npos, flag.name);
  }
  CHECK(accepted({"--version"}).printAndExit == "draino " + version() + "\n");
}

TEST_CASE("a condition that is named like a flag is refused") {
  for (const char* word : {"dry-run", "dry-run=true", "dryRun", "dry_run", "DRAINO_DRY_RUN=true", " --dry-run",
                           "no-dry-run", "\u2013dry-run", "\u2014dry\u2011run", "A,dry-run", "--condition=dry-run"}) {
    const auto options = parse({"KernelDeadlock", word});
    REQUIRE_MESSAGE(!options, std::string(word));
    CHECK(options.error().message.find("is not a condition; the flag is written --dry-run") != std::string::npos);
  }
  CHECK(parse({"max-grace-period=8m"}).error().message.find("written --max-grace-period") != std::string::npos);
  CHECK_FALSE(parse({"debug"}));
  CHECK(accepted({"Debug", "example.com/dry-run", "DryRunFailed"}).settings.platform->conditions.size() == 3);
}

TEST_CASE("the admin's patterns have no budget in common") {
  CHECK(accepted({"A", "--node-label-expr=metadata.labels.a matches '(.?){500}b.{900}'"}).settings.platform);
}

}  // namespace draino::options
