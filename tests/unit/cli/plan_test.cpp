#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

/// The exit status, and `node action fits (pod action destination)...` for each node.
std::string planInBrief(const Objects& objects, std::vector<std::string> args = {}) {
  args.insert(args.begin(), {"plan", "-ojson"});
  const Ran ran = onSnapshot(objects, args);
  const yaml::Node json = jsonOf(ran);
  std::string brief = std::to_string(ran.status);
  for (const yaml::Node& each : json["nodes"].children) {
    brief += fmt::format("; {} {} {}", each["name"].text, each["action"].text, each["fits"].text);
    for (const yaml::Node& one : each["pods"].children) {
      brief += fmt::format(" ({} {} {})", one["name"].text, one["action"].text,
                           one["destination"].isNull() ? "null" : one["destination"].text);
    }
  }
  return brief;
}

class PolicyOnDisk {
 public:
  explicit PolicyOnDisk(const std::string& text) { std::ofstream(path) << text; }
  PolicyOnDisk(const PolicyOnDisk&) = delete;
  ~PolicyOnDisk() { ::unlink(path.c_str()); }

  const std::string path = std::filesystem::temp_directory_path() / fmt::format("drainoctl-test-{}.yaml", getpid());
};

TEST_CASE("plan says what becomes of each node and pod") {
  struct Case {
    const char* about;
    Objects objects;
    std::string expected;
    std::vector<std::string> args;
  };
  const std::string waits = "cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion";
  const std::string volume = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
  const std::string started = R"("state":"draining","drainStartedAt":"2020-01-01T00:00:00Z")";
  const std::vector<Case> cases{
      {"a plain drain", {tenant(), config()}, "0; n1 drain yes (web evict n2)"},
      {"no grant", {tenant(""), config()}, "0"},
      {"another tenant's view", {tenant(), config()}, "0", {"-n", "other"}},
      {"cordon only", {tenant(), config("skipDrain: true")}, "0; n1 cordon yes"},
      {"a dry run", {tenant(), config("dryRun: true")}, "0; n1 none yes (web evict n2)"},
      {"a dry run that would leave a pod",
       {tenant(), config("dryRun: true, protectedPodAnnotations: keep"), pod({"db", "n1", "1", "keep: x"})},
       "1; n1 none yes (web evict n2) (db leave null)"},
      {"a drain that has ended incomplete",
       {tenant(), config("protectedPodAnnotations: keep"), pod({"db", "n3", "1", "keep: x"}),
        node({"n3", true, "a", R"("state":"incomplete","drainStartedAt":"2020-01-01T00:00:00Z")"})},
       "1; n1 drain yes (web evict n2); n3 none yes (db leave null)",
       {"--node", "n3"}},
      {"a pause",
       {tenant("draino/allowed-nodes: pool=a, draino/paused: 'true'"), config()},
       "1; n1 hold yes (web evict n2)"},
      {"pods that stay",
       {tenant(), config("protectedPodAnnotations: keep"), pod({"db", "n1", "1", "keep: x"}),
        pod({"job", "n1", "1", waits})},
       "1; n1 drain yes (web evict n2) (job wait null) (db leave null)"},
      {"no room, under prefer", {tenant(), config(), pod({"big", "n2", "4"})}, "1; n1 drain no (web evict null)"},
      {"no room, under require",
       {tenant(), config("capacityCheck: require"), pod({"big", "n2", "4"})},
       "1; n1 hold no (web evict null)"},
      {"a budget with just enough", {tenant(), config(), budget(1)}, "0; n1 drain yes (web evict n2)"},
      {"a budget that refuses", {tenant(), config(), budget(0)}, "1; n1 drain yes (web evict n2)"},
      {"drains that wait do not count on the same room",
       {tenant(), config("maxCordoned: 100%"), node({"n3", true}), node({"n4", true}), pod({"p3", "n3", "2"}),
        pod({"p4", "n4", "2"})},
       "1; n1 drain yes (web evict n2); n3 cordon yes (p3 evict n2); n4 cordon no (p4 evict null)"},
      {"the cordon limit",
       {tenant(), config("maxCordoned: 1"), node({"n3", true})},
       "1; n1 drain yes (web evict n2); n3 hold yes"},
      {"a drain under way keeps its slot",
       {tenant(), config(), node({"n3", true, "a", started}), pod({"p3", "n3"})},
       "0; n1 cordon yes (web evict n2); n3 drain yes (p3 evict n2)"},
      {"the last drain start, from the Lease",
       {tenant(), config("drainBuffer: 36500d"),
        lease(R"(draino/handover: '{"version":1,"lastDrainStarts":{"team/default":"2020-01-01T00:00:00Z"}}')")},
       "0; n1 cordon yes (web evict n2)"},
      {"a recovered node",
       {tenant(), config("skipDrain: true"), node({"n3", false, "a", R"("state":"drained")"})},
       "0; n1 cordon yes; n3 uncordon yes"},
      {"a node that may still be silent is not uncordoned",
       {tenant(), config("skipDrain: true, heartbeatTimeout: 1m"), node({"n3", false, "a", R"("state":"drained")"})},
       "0; n1 cordon yes; n3 none yes"},
      {"recyclePods",
       {tenant(), config("recyclePods: {nameRegex: old, maxAge: 1d}"), pod({"old", "n2"})},
       "0; n1 drain yes (web evict n2); n2 none yes (old evict n2)"},
      {"a supposed node takes no pods",
       {tenant(), config()},
       "0; n1 cordon no (web evict null); n2 drain yes",
       {"--node=n2", "--max-cordoned=100%"}},
      {"a supposed node that no policy selects", {}, "0; n1 drain yes (web evict n2)", {"--node", "n1"}},
      {"the platform policy", {}, "0; n1 drain yes (web evict n2)", {"--", "KernelDeadlock"}},
      {"a kind that the snapshot lacks",
       {tenant(), config(), pod({"db", "n1", "1", "", volume})},
       "1; n1 drain unknown (db evict null) (web evict n2)"},
  };
  for (const Case& each : cases) {
    CHECK_MESSAGE(planInBrief(cluster(each.objects), each.args) == each.expected, std::string(each.about));
  }
}

TEST_CASE("plan gives its reasons in words") {
  const auto says = [](const Objects& objects, int status, const std::string& text) {
    checkRan(onSnapshot(cluster(objects), {"plan"}), status, text);
  };
  says({tenant(), config()}, 0, "n1     drain    team/default   yes    triggered by KernelDeadlock=True\n");
  says({tenant(), config("maxGracePeriod: 7s")}, 0, "team/web   evict    7s      n2 ");
  says({tenant(), config(), pod({"half", "n2", "2"})}, 0, "[##########+++++.....]  50% -> 75%");
  says({tenant(), config(), budget(0)}, 1, "PodDisruptionBudget web allows no disruption");
  says({tenant(), config(), budget(1), pod({"web2", "n1"})}, 0, "PodDisruptionBudget web delays it");
  says({tenant(), config(), pod({"big", "n2", "3.5"})}, 1, "needs 1 CPU; the most free on a matching node is 0.5 (n2)");
  says({tenant(), config("heartbeatTimeout: 1m")}, 0, "heartbeatTimeout of team/default is left out");
  says({tenant(), config("nonsense: 1")}, 0, "team: the ConfigMap is rejected, and no policy is in force");
  says({tenant(), "{kind: ConfigMap, metadata: {name: Draino-config, namespace: team}}"}, 0, "no policy is in force");
  says({tenant(""), config()}, 0, "kubectl annotate namespace team");
  says({tenant(), config()}, 0, "has no PodDisruptionBudgets; if the cluster has some");
  says({tenant(), config(), pod({"db", "n1", "1", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: d}}]"})},
       1, "has no persistentvolumeclaims; a whole snapshot comes from: kubectl get -A");
}

TEST_CASE("plan tells a drain that goes ahead without room from one that waits for it") {
  const auto full = [](const std::string& keys) {
    return onSnapshot(cluster({tenant(), config(keys), pod({"big", "n2", "4"})}), {"plan"});
  };
  checkRan(full(""), 1, "The drain of n1 would go ahead, although not every pod fits elsewhere.");
  checkRan(full("capacityCheck: require"), 1, "The drain of n1 would not complete: not every pod fits elsewhere.");
  CHECK(full("").out.find("left out") == std::string::npos);
  checkRan(onSnapshot(cluster({tenant(), config()}), {"plan", "--node=n2"}), 1,
           "fits nowhere; 4 nodes fail its node selector; triggered nodes were left out");
}

TEST_CASE("plan and status fit a narrow terminal, and lose no word") {
  const std::string far = "ip-10-120-113-17.eu-west-1.compute.internal";
  const std::string objects =
      snapshotOf(cluster({tenant(), config("maxCordoned: 1"), budget(0), node({"n3", true}), node({far}), lease(""),
                          pod({"checkout-frontend-7d7bc8978f-kdzfs", "n1"})}));
  for (const std::vector<std::string>& args : std::vector<std::vector<std::string>>{
           {"plan", "--snapshot=-"}, {"status", "--snapshot=-"}, {"status", "--snapshot=-", "n1"}}) {
    const std::string narrow = drainoctl(args, objects, false, 80).out;
    std::istringstream lines(narrow);
    for (std::string line; std::getline(lines, line);) CHECK_MESSAGE(line.size() <= 80, narrow);
    std::istringstream words(drainoctl(args, objects).out);
    for (std::string word; words >> word;) {
      const bool heading = std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; });
      CHECK_MESSAGE((heading || word == "-" || narrow.find(word) != std::string::npos), word);
    }
  }
}

TEST_CASE("plan takes the flags from the command line, else from the Lease that a tenant's status names") {
  const std::string status = R"(draino/status: '{"version":1,"installation":{"namespace":"ops","name":"draino"}}')";
  const auto withFlags = [&](const std::string& args) {
    return cluster(
        {tenant(), config("", status), lease(R"(draino/flags: '{"version":1,"args":[)" + args + "]}'", "ops")});
  };
  const Objects skipping = withFlags(R"("--skip-drain")");
  CHECK(planInBrief(skipping) == "0; n1 cordon yes");
  checkRan(onSnapshot(skipping, {"plan"}), 0, "Flags from the Lease ops/draino: --skip-drain");
  CHECK(planInBrief(skipping, {"--drain-buffer=1m"}) == "0; n1 drain yes (web evict n2)");
  checkRan(onSnapshot(skipping, {"plan", "--drain-buffer=1m"}), 0, "Flags from the command line: --drain-buffer=1m");
  checkRan(onSnapshot(cluster({tenant(), config()}), {"plan"}), 0, "Default flags");
  checkRan(onSnapshot(withFlags(R"("@flags.txt")"), {"plan"}), 2, "something other than flags");
  checkRan(onSnapshot(withFlags(R"("--from-a-later-version")"), {"plan"}), 2, "give the service's flags after --");
}

TEST_CASE("plan -f shows what changes, and refuses a bad policy as validate does") {
  const Objects objects = cluster({tenant(), config()});
  const auto tried = [&](const std::string& text) {
    return onSnapshot(objects, {"plan", "-n", "team", "-f", PolicyOnDisk(text).path});
  };
  const std::string same = "nodeSelector: '*'\nconditions: KernelDeadlock\n";
  checkRan(tried(same), 0, "Nothing changes");
  checkRan(tried(same + "skipDrain: true"), 0,
           "  policy team/default   skipDrain   false    true\n  node n1               action      drain    cordon\n");
  checkRan(tried(same + "name: other"), 0, "in force   removed");
  checkRan(tried(same + "drainBufer: 1m"), 1, ":3:1: error: unknown key");
  checkRan(tried("{kind: Secret}"), 1, "no policy found");
}

TEST_CASE("plan -n names a node that another policy drains, if it holds the namespace's pods") {
  const Ran ran = onSnapshot(cluster({tenant()}), {"plan", "-n", "team", "--", "KernelDeadlock"});
  checkRan(ran, 0, "No node is triggered by a policy of team");
  checkRan(ran, 0, "another policy has n1, which holds pods of team");
}

TEST_CASE("a snapshot gives the same plan however it was saved") {
  const std::string yamlText = snapshotOf(cluster({tenant(), config()}));
  const std::string jsonText = yaml::toJson(yaml::load(yamlText).documents.at(0), 4);
  const Ran clean = drainoctl({"plan", "--snapshot=-"}, yamlText);
  checkRan(clean, 0, "drain");
  std::string capitalised = yamlText;
  capitalised[capitalised.find("true")] = 'T';
  CHECK(drainoctl({"plan", "--snapshot=-"}, capitalised).out == clean.out);
  for (const std::string& text : {yamlText, jsonText}) {
    std::string crlf;
    std::string utf16 = "\xff\xfe";
    for (const char c : text) crlf += c == '\n' ? std::string("\r\n") : std::string(1, c);
    for (const char c : crlf) utf16 += {c, '\0'};
    for (const std::string& saved : {text, crlf, utf16, "\xef\xbb\xbf" + text, "# Friday\n---\n" + text}) {
      CHECK(drainoctl({"plan", "--snapshot=-"}, saved).out == clean.out);
    }
    // Up to the last letter of the List's kind.
    for (std::size_t size = 0; size < text.rfind("List") + 4; size += 7) {
      checkRan(drainoctl({"plan", "--snapshot=-"}, text.substr(0, size)), 2, "kubectl get -A -o json nodes,pods,");
    }
  }
}

TEST_CASE("a snapshot that lacks what the answer depends on is refused by name") {
  checkRan(onSnapshot({tenant(), config(), pod({"web", "n1"})}, {"plan"}), 2, "has no Nodes");
  checkRan(onSnapshot({tenant(), config(), node({"n1", true})}, {"plan"}), 2, "has no Pods");
  checkRan(onSnapshot(cluster({config()}), {"plan"}), 2, "has no Namespaces");
  checkRan(onSnapshot(cluster({tenant()}), {"plan"}), 2, "has no ConfigMaps");
  checkRan(onSnapshot(cluster({pod({"", "n1"})}), {"plan"}), 2, "Pod (unnamed)");
  checkRan(onSnapshot(cluster({}), {"plan", "--node=n9"}), 2, "there is no node \"n9\"");
  checkRan(onSnapshot(cluster({}), {"plan", "n1"}), 2, "use --node");
}

TEST_CASE("only drainoctl's own escapes reach a terminal, and none a pipe") {
  const Objects objects = cluster({tenant(), config(), pod({R"("evil\e[2J")", "n1"})});
  CHECK(onSnapshot(objects, {"plan"}).out.find('\x1b') == std::string::npos);
  const Ran coloured = onSnapshot(objects, {"plan"}, true);
  checkRan(coloured, 0, "\x1b[32mdrain\x1b[0m");
  CHECK(coloured.out.find("\x1b[2J") == std::string::npos);
}

TEST_CASE("validate --cluster counts nodes, and warns of what would come to nothing") {
  const auto checked = [](const std::string& text, const std::string& flag = "--cluster") {
    return onSnapshot(cluster({tenant()}), {"validate", flag, "-n", "team", PolicyOnDisk(text).path});
  };
  const std::string wide = "nodeSelector: pool\nconditions: [KernelDeadlock, KernelDeadlok]";
  checkRan(checked(wide), 0, "nodes selected: 2\n  nodes outside the grant: 4\n  would cordon now: n1\n");
  checkRan(checked(wide), 0,
           "no node reports the condition \"KernelDeadlok\"\n  fix: did you mean \"KernelDeadlock\"?");
  CHECK(yaml::toJson(jsonOf(checked(wide, "-ojson"))["configs"].children.at(0)["cluster"]) ==
        R"({"selectedNodes": 2,"outsideGrant": 4,"unreportedConditions": ["KernelDeadlok"],"wouldCordon": ["n1"]})");
  checkRan(checked("nodeSelector: pool=c\nconditions: KernelDeadlock", "--strict"), 1, "selects no node");
  checkRan(checked("nodeSelector: pool=a\nconditions: KernelDeadlock", "--strict"), 0, "Passed");
  checkRan(checked("nodeSelector: '*'\nconditions: KernelDeadlock", "--strict"), 0, "Passed");
  checkRan(checked("nodeSelector: pool\nconditions: KernelDeadlock", "--strict"), 1, "outside its grant");
}

TEST_CASE("plan shows recycling beside a drain that uses up the eviction rate") {
  const Objects draining{
      tenant(),           config("recyclePods: {nameRegex: old, maxAge: 1d}"),
      pod({"old", "n2"}), node({"n2"}),
      pod({"web", "n1"}), node({"n1", true, "a", R"("state":"draining","drainStartedAt":"2020-01-01T00:00:00Z")"})};
  CHECK(planInBrief(draining, {"--eviction-rate=1"}) == "0; n1 drain yes (web evict n2); n2 none yes (old evict n2)");
}

TEST_CASE("plan leaves a tenant to another installation, but not to a Lease that is no installation's") {
  const std::string status = R"(draino/status: '{"version":1,"installation":{"namespace":"ops","name":"draino"}}')";
  const auto beside = [&](const std::string& annotations) {
    return planInBrief(cluster({tenant(), config("", status), lease(annotations, "ops")}), {"--", "--namespace=own"});
  };
  CHECK(beside(R"(draino/flags: '{"version":1,"args":[]}')") == "0");
  CHECK(beside("") == "0; n1 drain yes (web evict n2)");
}

TEST_CASE("plan tells of the nodes that a selector asks for outside its grant, and of no others") {
  const auto notes = [](const std::string& selector) {
    const PolicyOnDisk file("conditions: KernelDeadlock\nnodeSelector: " + selector);
    return onSnapshot(cluster({tenant(), node({"y1", false, "c"})}), {"plan", "-n", "team", "-f", file.path}).out;
  };
  CHECK(notes("pool in (a,c)").find("team/default selects 1 node outside its grant") != std::string::npos);
  CHECK(notes("pool=a").find("outside its grant") == std::string::npos);
}

}  // namespace
}  // namespace draino::cli::testing
