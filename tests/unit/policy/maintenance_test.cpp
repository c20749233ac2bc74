#include "draino/policy/action.hpp"
#include "draino/policy/outdated.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

void checkVersions(std::string model::NodeInfo::*field, bool expected, Cases cases) {
  for (const auto& each : cases) {
    const std::string& reported = each.first;
    const std::string& text = each.second;
    const auto test = parseVersionTest(text, field);
    REQUIRE_MESSAGE(test, text);
    model::NodeInfo info;
    info.*field = reported;
    CHECK_MESSAGE(test->holds(info) == expected, reported, " ", text);
  }
}

TEST_CASE("holdOnAlerts takes matchers as Alertmanager does, and refuses those that could never match") {
  const std::string prefix = kSelector + "roll: r1\nholdOnAlerts: ";
  const std::string both = R"("holdOnAlerts": ["a=\"b\"","c!~\"d|e\""])";
  checkRead(prefix, {{R"(['a="b"', 'c!~"d|e"'])", both},
                     {"[a=b, c!~d|e]", both},
                     {R"(a = "b", c !~ "d|e",)", both},
                     {R"('{a="b",c!~"d|e"}')", both},
                     {R"({a="b", c!~"d|e"})", both},
                     {R"('a="x, \"y\" \d"')", R"(["a=\"x, \\\"y\\\" \\\\d\""])"},
                     {R"(a="")", R"(["a=\"\""])"}});
  checkRefused(prefix, {{"critical", "is not a matcher"},
                        {"{severity: critical}", "found a map"},
                        {R"('a="b')", "closing quote"},
                        {R"("a='b'")", "plain double quotes"},
                        {"a==b", "write = where"},
                        {"'a=\u201cb\u201d'", "plain double quotes"},
                        {R"(a="b" c="d")", "expected a comma"},
                        {R"(a=~"(")", "holdOnAlerts"},
                        {"[a=b, a=c]", R"(write a=~"b|c")"},
                        {"a=" + repeated("x", 300), "up to 256 bytes"},
                        {repeated("a!=b,", 17), "over 16 matchers"}});
  checkContains(lines(parseText(prefix + "a=b|c", "team", {}).warnings), R"(write a=~"b|c")");
  checkContains(lines(parseText(prefix + "a=", "team", {}).warnings), "only alerts that lack that label");
  CHECK(parseText(prefix + "a=~b|c", "team", {}).warnings.empty());
}

TEST_CASE("versions compare as people expect") {
  checkVersions(&model::NodeInfo::kubeletVersion, true,
                {{"v1.31.4-eks-aeac579", "<1.31.10"},
                 {"v1.31.4-eks-aeac579", "==1.31.4"},
                 {"v1.31.4-eks-aeac579", "== v1.31"},
                 {"v1.31.4+k3s1", "<1.31.4+k3s2"},
                 {"v1.30.5-gke.999", "<1.30.5-gke.1014001"},
                 {"v1.9.0", "<1.10"},
                 {"v1.34.0-rc.1", "<1.34.0"},
                 {"6.1.0-28-cloud-amd64", "<6.12"},
                 {"6.1.0-28-cloud-amd64", "<6.1.0-31"},
                 {"6.1.0-9-amd64", "<6.1.0-28"},
                 {"5.14.0-427.13.1.el9_4.x86_64", "<5.14.0-427.100"},
                 {"99999999999999999999999.1", ">9.1"}});
  checkVersions(&model::NodeInfo::kubeletVersion, false,
                {{"v1.31.4-eks-aeac579", "<1.31.4"},
                 {"v1.31.4-eks-aeac579", "!=1.31.4"},
                 {"6.12.3-4-amd64", "<6.12"},
                 {"6.12.3-4-amd64", ">6.12"},
                 {"6.1.0-28-cloud-amd64", "<6.1.0-28"},
                 {"", "<1.34"},
                 {"unknown", "!=1.34"}});
  checkVersions(&model::NodeInfo::osImage, true,
                {{"Ubuntu 22.04.5 LTS", "<Ubuntu 24.04"}, {"Ubuntu 24.04.1 LTS", "!=Ubuntu 24.04.2 LTS"}});
  checkVersions(&model::NodeInfo::osImage, false,
                {{"Debian GNU/Linux 12 (bookworm)", "<Ubuntu 24.04"}, {"Talos (v1.9)", "!=Talos (v1.9)"}});
}

/// Each is taken as the node prints it, both as the version and as the bound.
void checkAscending(std::string model::NodeInfo::*field, const std::vector<std::vector<std::string>>& ranks) {
  for (std::size_t low = 0; low < ranks.size(); ++low) {
    for (std::size_t high = 0; high < ranks.size(); ++high) {
      for (const std::string& reported : ranks[low]) {
        for (const std::string& bound : ranks[high]) {
          checkVersions(field, low < high, {{reported, '<' + bound}});
          checkVersions(field, low > high, {{reported, '>' + bound}});
        }
      }
    }
  }
}

TEST_CASE("architectures, flavours and build hashes are no part of a version, and releases are") {
  const auto kernel = &model::NodeInfo::kernelVersion;
  checkAscending(kernel, {{"6.6.97+"}, {"6.6.105+", "6.6.105"}, {"6.12.0-rc3"}, {"6.12.0-rc10"}, {"6.12.0+"}});
  checkAscending(kernel, {{"6.1.119-129.201.amzn2023.x86_64", "6.1.119-129.201.amzn2023.aarch64"},
                          {"6.1.119-129.1000.amzn2023.aarch64"},
                          {"6.1.127-135.201.amzn2023.x86_64"}});
  checkAscending(kernel, {{"6.1.0-0.deb11.9-amd64"},
                          {"6.1.0-0.deb11.21-arm64"},
                          {"6.1.0-9-amd64"},
                          {"6.1.0-28-cloud-amd64", "6.1.0-28-amd64", "6.1.0-28-rt-arm64", "6.1.0-28-686-pae"},
                          {"6.12.38+deb13-amd64", "6.12.38+deb13-cloud-arm64"},
                          {"6.12.43+deb13-amd64"}});
  checkAscending(kernel, {{"6.8.0-49-generic", "6.8.0-49-generic-64k", "6.8.0-49-lowlatency"}, {"6.8.0-1021-aws"}});
  checkAscending(kernel, {{"5.14.0-427.el9.x86_64"},
                          {"5.14.0-427.5.1.el9_4.x86_64", "5.14.0-427.5.1.el9_4.aarch64+64k"},
                          {"5.14.0-427.13.1.el9_4.x86_64+rt"},
                          {"5.14.21-150500.55.83-default"}});
  checkAscending(
      kernel, {{"6.6.51+rpt-rpi-v8", "6.6.51+rpt-rpi-2712"}, {"6.6.57.1-7.azl3"}, {"6.6.58-talos", "6.6.58-flatcar"}});

  const auto kubelet = &model::NodeInfo::kubeletVersion;
  checkAscending(kubelet,
                 {{"v1.31.4-eks-aeac579", "v1.31.4-eks-2d5f260", "v1.31.4-eks-1234567"}, {"v1.31.5-eks-0000000"}});
  checkAscending(kubelet, {{"v1.29.6+aba1e8d", "v1.29.6+3af7c1e", "v1.29.6+7654321"}, {"v1.29.10+67d3387"}});
  checkAscending(kubelet, {{"v1.31.4-rc1+k3s1"}, {"v1.31.4+k3s1"}, {"v1.31.4+k3s2"}, {"v1.31.4+k3s10"}});
  checkAscending(kubelet, {{"v1.31.4+rke2r1"}, {"v1.31.4+rke2r2"}, {"v1.31.5+vmware.1"}, {"v1.31.5+vmware.2"}});
  checkAscending(kubelet, {{"v1.30.5-gke.999"}, {"v1.30.5-gke.1014001"}, {"v1.34.0-alpha.2"}, {"v1.34.0-beta.0"}});
}

TEST_CASE("an operating system is known by any of its words, and ordered by its own history") {
  const auto image = &model::NodeInfo::osImage;
  const std::string coreos = "Red Hat Enterprise Linux CoreOS ";
  checkAscending(image, {{coreos + "47.84.202102161611-0 (Ootpa)"},
                         {coreos + "418.94.202501221327-0"},
                         {coreos + "9.6.20250523-0 (Plow)"},
                         {coreos + "10.0.20260101-0"}});
  checkAscending(image, {{"SUSE Linux Enterprise Server 15 SP5"}, {"SUSE Linux Enterprise Server 15 SP6"}});
  checkAscending(image, {{"Amazon Linux 2"}, {"Amazon Linux 2023.6.20241212"}});
  checkAscending(image, {{"Bottlerocket OS 1.9.0 (aws-k8s-1.31)"},
                         {"Bottlerocket OS 1.29.0 (aws-k8s-1.30)", "Bottlerocket OS 1.29.0 (aws-k8s-1.31-nvidia)"}});
  checkVersions(image, true,
                {{"Debian GNU/Linux 12 (bookworm)", "<Debian 13"},
                 {"Talos (v1.9.1)", "<Talos 1.10"},
                 {"Flatcar Container Linux by Kinvolk 4081.2.1 (Oklo)", "<flatcar 4152"},
                 {"k3OS v0.21.5", "<k3OS 0.22"},
                 {coreos + "418.94.202501221327-0", "<9.6"},
                 {"Fedora CoreOS 39.20231101.3.0", "<41"}});
  checkVersions(image, false,
                {{coreos + "9.6.20250523-0 (Plow)", "<418.94"}, {"Container-Optimized OS from Google", "<117"}});
}

TEST_CASE("a planned trigger is enough for a policy, and is read as it was typed") {
  checkRead(kSelector, {{"roll: 2026.10", R"("roll": "2026.10")"},
                        {"maxNodeAge: 30d", R"("maxNodeAge": "30d")"},
                        {"outdated: {kernel_version: <6.12}", R"("kernelVersion": "<6.12")"},
                        {"roll: r\nafterDrain: reboot, replace", R"("afterDrain": ["reboot","replace"])"}});
}

TEST_CASE("a slip in the keys of planned work and repairs is refused") {
  checkRefused(kMinimal, {{"roll: true", "is not a name for the roll"},
                          {"roll: kernel patch", "is not a name for the roll"},
                          {"maxNodeAge: 0", "would drain every node"},
                          {"outdated: {kubeletVersion: 1.34}", "does not start with <"},
                          {"outdated: {kubeletVersion: '<1.34.x'}", "is not one version"},
                          {"outdated: {kubeletVersion: '>=1.30 <1.34'}", "is not one version"},
                          {"outdated: {kubelet: '<1.34'}", "kubelet"},
                          {"afterDrain: [reboot, reboot]", "is repeated"},
                          {"afterDrain: [a, b, c, d, e, f, g, h, i]", "more than 8"},
                          {"quarantine: {after: 3}", "both after and within"},
                          {"quarantine: {after: 11, within: 1d}", "from 1 to 10"}});
}

TEST_CASE("an action does one thing, and waits for what that can bring about") {
  const auto actions = parseActions("[{name: a, label: {x: 1.10}}, {name: b, deleteNode: true, timeout: 5m}]");
  REQUIRE(actions);
  CHECK(actions->at(0).label.has("x", "1.10"));
  CHECK(actions->at(0).until == Action::Until::Healthy);
  CHECK(actions->at(0).timeout == std::chrono::minutes(30));
  CHECK(actions->at(1).until == Action::Until::Gone);
  for (const auto& [text, expected] :
       Cases{{"{name: a}", "exactly one thing"},
             {"{deleteNode: true}", "no name"},
             {"{name: a, deleteNode: true, label: {x: y}}", "exactly one thing"},
             {"{name: a, deleteNode: true, until: healthy}", "until the node is gone"},
             {"{name: a, annotate: {draino/record: x}}", "the service's own"},
             {"{name: a, annotate: {x: y}, until: soon}", "is not rebooted"},
             {"{name: a, annotate: {x: y}, timeout: 0}", "timeout of 0"},
             {"{name: a, annotate: {x: y}, timout: 1m}", "timout"},
             {"{name: a, create: {apiVersion: a.io/v1, kind: Fence, namespace: n, name: n}}", "ends in Template"},
             {"{name: a, create: {apiVersion: v1, kind: PodTemplate, namespace: n, name: n}}", "an apiVersion"}}) {
    const auto refused = parseActions(text);
    REQUIRE_MESSAGE(!refused, text);
    checkContains(refused.error().message, expected);
  }
}

}  // namespace
}  // namespace draino::policy::testing
