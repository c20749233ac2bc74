#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

/// The normal form of the policy in migrate's output.
yaml::Node migratedPolicy(const Ran& ran) {
  REQUIRE_MESSAGE(ran.status == 0, ran.err);
  return jsonOf(drainoctl({"validate", "--strict", "-ojson", "-"}, ran.out))["configs"].children.at(0);
}

Ran migrateContainer(const std::string& container) {
  return drainoctl({"migrate", "-f", "-"},
                   "{kind: Deployment, metadata: {namespace: old}, spec: {template: {spec: "
                   "{containers: [{name: proxy, args: [--other]}, " +
                       container + "]}}}}");
}

TEST_CASE("migrate carries the old flags over into a policy and a grant") {
  for (const char* format : {"text", "json"}) {
    const Ran ran = drainoctl({"migrate", "-o", format, "-n", "123", "--", "--node-label", "version=1.10",
                               "--node-label-expr=metadata.labels['a/b'] != \"x: y\"", "--evict-emptydir-pods",
                               "--protected-pod-annotation=keep=true", "--max-grace-period=90s", "--dry-run",
                               "--eviction-headroom=1m", "--listen=:1", "KernelDeadlock", "Ready=Unknown,10m"});
    const yaml::Node policy = migratedPolicy(ran);
    CHECK(policy["namespace"].text == "123");
    CHECK(policy["nodeSelector"].text == "version=1.10");
    CHECK(policy["nodeLabelExpr"].text == "metadata.labels['a/b'] != \"x: y\"");
    CHECK(yaml::toJson(policy["conditions"]) == R"(["KernelDeadlock=True","Ready=Unknown,10m"])");
    CHECK(yaml::toJson(policy["protectedPodAnnotations"]) == R"(["keep=true"])");
    CHECK(policy["maxGracePeriod"].text + policy["evictEmptyDirPods"].text + policy["dryRun"].text == "1m30struetrue");
    checkRan(ran, 0, ": \"version=1.10\"");
    CHECK(ran.err.find("no key for --eviction-headroom=1m;") != std::string::npos);
    CHECK(ran.err.find("reach pods outside 123 only if") != std::string::npos);
  }
  checkRan(drainoctl({"migrate", "-n", "team", "--", "KernelDeadlock"}), 0, "draino/allowed-nodes: \"*\"");
}

TEST_CASE("migrate reads a Deployment's command, arguments and environment") {
  const yaml::Node policy = migratedPolicy(migrateContainer(
      "{name: main, command: [/draino, '--node-label=pool=$(POOL)', '--namespace=$(OWN)'], args: [KernelDeadlock], "
      "env: [{name: POOL, value: gpu}, {name: DRAINO_DRAIN_BUFFER, value: 3m}, {name: OWN, valueFrom: {}}]}"));
  CHECK(policy["namespace"].text + ' ' + policy["nodeSelector"].text + ' ' + policy["drainBuffer"].text ==
        "old pool=gpu 3m");
}

TEST_CASE("migrate refuses what it would have to guess") {
  checkRan(migrateContainer("{name: web}"), 2, "no Deployment that runs draino");
  checkRan(migrateContainer("{name: draino}, {name: draino-2}"), 2, "one at a time");
  checkRan(migrateContainer("{name: draino, command: [sh, -c, draino]}"), 2, "runs \"sh\"");
  checkRan(migrateContainer("{name: draino, args: ['@/etc/flags']}"), 2, "reads \"@/etc/flags\"");
  checkRan(migrateContainer("{name: draino, args: ['$(WHAT)']}"), 2, "no value for \"$(WHAT)\"");
  checkRan(migrateContainer("{name: draino, env: [{name: DRAINO_DRY_RUN, valueFrom: {}}]}"), 2, "DRAINO_DRY_RUN");
  checkRan(migrateContainer("{name: draino, envFrom: [{}]}"), 2, "envFrom");
  checkRan(migrateContainer("{name: draino, args: [--dry-run=false, KernelDeadlock]}"), 2, "is refused");
  checkRan(drainoctl({"migrate", "--", "KernelDeadlock"}), 2, "-n NAMESPACE");
  checkRan(drainoctl({"migrate", "-n", "team", "--", "/draino", "--dry-run"}), 2, "no node condition");
  checkRan(drainoctl({"migrate", "-n", "team", "draino", "--dry-run"}), 2, "no node condition");
  checkRan(drainoctl({"migrate", "-f", "-", "--", "KernelDeadlock"}), 2, "either");
}

TEST_CASE("every command has help with examples, and is completed in every shell") {
  for (const std::string command : {"validate", "plan", "status", "migrate", "uninstall", "completion"}) {
    checkRan(drainoctl({"--help"}), 0, "\n  " + command + "  ");
    checkRan(drainoctl({command, "--help"}), 0, "\nExamples:\n");
    for (const char* shell : {"bash", "zsh", "fish"}) checkRan(drainoctl({"completion", shell}), 0, command);
  }
  checkRan(drainoctl({"completion", "tcsh"}), 2, "bash, zsh or fish");
}

}  // namespace
}  // namespace draino::cli::testing
