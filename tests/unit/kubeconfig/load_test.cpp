#include <fmt/format.h>

#include <map>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "scratch.hpp"

namespace draino::kubeconfig {
namespace {

using test::checkKeepsSecrets;
using test::checkMentions;

constexpr std::string_view kPlain = R"(apiVersion: v1
kind: Config
current-context: main
clusters:
- name: one
  cluster:
    server: https://one.test:6443
    certificate-authority-data: Q0E=
users:
- name: me
  user:
    token: s3cret
contexts:
- name: main
  context: {cluster: one, user: me, namespace: team}
)";

constexpr const char* kServer = "server: 'https://one.test'";

std::string configWith(std::string_view cluster, std::string_view user) {
  return fmt::format(
      "current-context: main\ncontexts: [{{name: main, context: {{cluster: one, user: me}}}}]\n"
      "clusters: [{{name: one, cluster: {{{}}}}}]\nusers: [{{name: me, user: {{{}}}}}]\n",
      cluster, user);
}

std::string execWith(std::string_view more) {
  return fmt::format("exec: {{apiVersion: client.authentication.k8s.io/v1, {}}}", more);
}

std::string replaceAll(std::string_view text, char old, std::string_view replacement) {
  std::string result;
  for (const char c : text) result += c == old ? std::string(replacement) : std::string(1, c);
  return result;
}

std::string utf16(std::string_view ascii, bool bigEndian) {
  std::string result = bigEndian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) result += bigEndian ? std::string{'\0', c} : std::string{c, '\0'};
  return result;
}

struct Machine {
  test::Scratch files;
  std::map<std::string, std::string> environment{{"HOME", files.path("home")}};
  Options options{.serviceAccountDirectory = files.path("account"),
                  .environment = [this](const char* name) { return environment[name]; }};

  void use(std::string_view text) { options.path = files.write("config", text); }

  void enterPod(const std::string& host) {
    environment["KUBERNETES_SERVICE_HOST"] = host;
    environment["KUBERNETES_SERVICE_PORT"] = "443";
    files.write("account/token", "s3cret\n");
    files.write("account/ca.crt", "CA");
    files.write("account/namespace", "draino\n");
  }

  Connection loaded() const {
    auto connection = load(options);
    if (!connection) FAIL(connection.error().message);
    return *connection;
  }

  void checkRefused(const std::string& words) const {
    const auto connection = load(options);
    REQUIRE_MESSAGE(!connection, words);
    checkMentions(connection.error().message, words);
    checkKeepsSecrets(connection.error().message);
    CHECK(connection.error().message.find('\n') == std::string::npos);
  }
};

TEST_CASE_FIXTURE(Machine, "replies may be compressed unless the cluster says otherwise") {
  use(kPlain);
  CHECK(!loaded().disableCompression);
  use(configWith(fmt::format("{}, disable-compression: true", kServer), "token: s3cret"));
  CHECK(loaded().disableCompression);
}

TEST_CASE_FIXTURE(Machine, "a kubeconfig loads however it was saved") {
  const std::string plain(kPlain);
  const std::string json = R"({"current-context":"main","clusters":[{"name":"one","cluster":{
	"server":"https:\/\/one.test:6443","certificate-authority-data":"Q0E="}}],"preferences":{},
	"users":[{"name":"me","user":{"token":"s3cret","as-user-extra":{},"exec":null}}],
	"contexts":[{"name":"main","context":{"cluster":"one","user":"me","namespace":"team"}}]})";
  for (const std::string& text : {plain, json, replaceAll(plain, '\n', "\r\n"), replaceAll(plain, '\n', "\r"),
                                  replaceAll(plain, '\n', "  # note\n"), "\xEF\xBB\xBF" + plain,
                                  "---\n" + plain + "...\n", utf16(plain, false), utf16(plain, true)}) {
    use(text);
    const Connection connection = loaded();
    CHECK(connection.server.url() == "https://one.test:6443");
    CHECK(connection.certificateAuthority == "CA");
    CHECK(connection.token == "s3cret");
    CHECK(connection.defaultNamespace == "team");
  }
}

TEST_CASE_FIXTURE(Machine, "a bad or unsupported kubeconfig is refused by name, without its credentials") {
  const auto user = [](std::string_view keys) { return configWith(kServer, keys); };
  const auto cluster = [](const std::string& keys) { return configWith(kServer + (", " + keys), ""); };
  const std::string plain(kPlain);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "current-context is not set"},
      {",", "unexpected text"},
      {"{a: b}\ntoken: s3cret", "unexpected text"},
      {"s3cret", "config:1: expected keys and values"},
      {"kind: Pod", "not a kubeconfig"},
      {"a:\n\tb: 1\n\t\tc: [", "indent with spaces"},
      {"a: \"s3cret\\q\"", "config:1: invalid YAML"},
      {std::string(1 << 20, '['), "nested"},
      {std::string(5 << 20, ' '), "larger than 4 MiB"},
      {utf16(plain, false) + 'x', "not valid UTF-8 or UTF-16"},
      {utf16(plain, false).substr(2), "UTF-16 without a byte order mark"},
      {plain + plain, "config:16: the key \"apiVersion\" appears twice"},
      {plain + "---\n" + plain, "more than one YAML document"},
      {plain + "- name: main\n", "more than one context named \"main\""},
      {"current-context: \u201Cmain\u201D", "typographic quote"},
      {"current-context: gone", "no context named \"gone\""},
      {"current-context: a\ncontexts: &x [*x]", "alias"},
      {"current-context: a\ncontexts: {a: b}", "contexts: expected a list"},
      {configWith("", ""), "server: the host is missing"},
      {configWith("server: 'https://me:s3cret@one.test'", ""), "basic authentication"},
      {cluster("certificate-authorty: ca"), "config:3: the key \"certificate-authorty\" is not known"},
      {cluster("certificate-authority: gone.crt"), "gone.crt: No such file"},
      {cluster("certificate-authority: a, certificate-authority-data: Q0E="), "keep one"},
      {cluster("certificate-authority-data: '!!!!'"), "not base64"},
      {cluster("certificate-authority-data: Q0E=, insecure-skip-tls-verify: true"), "keep one"},
      {cluster("insecure-skip-tls-verify: maybe"), "true or false"},
      {cluster("disable-compression: maybe"), "true or false"},
      {cluster("proxy-url: 'socks5://me:s3cret@proxy.test'"), "SOCKS"},
      {cluster("proxy-url: 'https://proxy.test'"), "https:// proxies are not supported"},
      {user("<<: {as: admin}"), "as: impersonation"},
      {user("auth-provider: {name: oidc}"), "auth-provider: not supported"},
      {user("as: admin"), "as: impersonation"},
      {user("as-groups: [admins]"), "as-groups: impersonation"},
      {user("username: me, password: s3cret"), "basic authentication"},
      {user("s3cret: x"), "this key is not known"},
      {user("token: \"s3cret\\r\\nX: y\""), "line break"},
      {user("token: [s3cret]"), "token: expected a single value"},
      {user("tokenFile: gone"), "gone: No such file"},
      {user("client-certificate-data: Q0E="), "client-key: missing"},
      {user("client-key: LS0tLS1s3cret"), "goes under client-key-data"},
      {user("exec: {apiVersion: client.authentication.k8s.io/v1alpha1, command: x}"), "apiVersion: expected"},
      {user(execWith("args: [x]")), "command: the exec plugin needs one"},
      {user(execWith("command: x, interactiveMode: Always")), "interactiveMode"},
  };
  for (const auto& [text, words] : cases) {
    use(text);
    checkRefused(words);
  }
  options.path = files.path("gone");
  checkRefused("gone: No such file");
  options.path = files.path("");
  checkRefused("Is a directory");
}

TEST_CASE_FIXTURE(Machine, "KUBECONFIG merges files, the first wins, and paths start from their own file") {
  files.write("a/ca.crt", "CA");
  files.write("b/token", "s3cret\r\n");
  const auto first = files.write("a/config",
                                 "clusters: [{name: one, cluster: {server: first.test, certificate-authority: ca.crt,"
                                 " tls-server-name: api.test}}]");
  const auto second = files.write("b/config", configWith(kServer, "tokenFile: token"));
  const auto third = files.write("c/config", "current-context: other");
  environment["KUBECONFIG"] = fmt::format("{}::{}:{}:{}", first, files.path("gone"), second, third);
  const Connection connection = loaded();
  CHECK(connection.server.url() == "https://first.test:443");
  CHECK(connection.certificateAuthority == "CA");
  CHECK(connection.pemFiles.certificateAuthority == files.path("a/ca.crt"));
  CHECK(connection.tlsServerName == "api.test");
  CHECK(connection.tokenFile == files.path("b/token"));
  CHECK(connection.token == "s3cret");
  CHECK(connection.defaultNamespace == "default");
  options.context = "other";
  checkRefused("no context named \"other\"");
}

TEST_CASE_FIXTURE(Machine, "the files of a client certificate are noted, to be read again") {
  use(configWith(kServer, "client-certificate: me.crt, client-key: me.key"));
  files.write("me.crt", "CERTIFICATE");
  files.write("me.key", "KEY");
  const PemFiles noted = loaded().pemFiles;
  CHECK(rereadText(noted.clientCertificate) == "CERTIFICATE");
  CHECK(rereadText(noted.clientKey) == "KEY");
  CHECK(!rereadText(noted.certificateAuthority));
}

TEST_CASE_FIXTURE(Machine, "the flag beats KUBECONFIG, which beats the home directory, which beats the pod") {
  checkRefused("no cluster is configured");
  files.write("home/.kube/config", configWith("server: home.test", ""));
  CHECK(loaded().server.host == "home.test");
  enterPod("pod.test");
  CHECK(loaded().server.host == "home.test");
  files.write("home/.kube/config", "kind: Config\ncurrent-context: ''");
  CHECK(loaded().server.host == "pod.test");
  environment["KUBECONFIG"] = files.path("listed");
  checkRefused("KUBECONFIG names no file that exists");
  files.write("listed", configWith("server: listed.test", ""));
  CHECK(loaded().server.host == "listed.test");
  use(kPlain);
  CHECK(loaded().server.host == "one.test");
}

TEST_CASE_FIXTURE(Machine, "--master replaces the address, and plain http gets no credential") {
  options.master = "http://127.0.0.1:8001";
  CHECK(loaded().server.url() == "http://127.0.0.1:8001");
  enterPod("pod.test");
  CHECK(loaded().token.empty());
  use(kPlain);
  CHECK(loaded().token.empty());
  options.master = "other.test:6443";
  CHECK(loaded().server.url() == "https://other.test:6443");
  CHECK(loaded().token == "s3cret");
  options.master = "ftp://other.test";
  checkRefused("--master: the scheme");
}

TEST_CASE_FIXTURE(Machine, "in a pod, KUBERNETES_SERVICE_HOST may be ::1, and a missing part is named") {
  enterPod("::1");
  const Connection connection = loaded();
  CHECK(connection.server.url() == "https://[::1]:443");
  CHECK(connection.tokenFile == files.path("account/token"));
  CHECK(connection.certificateAuthority == "CA");
  CHECK(connection.pemFiles.certificateAuthority == files.path("account/ca.crt"));
  CHECK(connection.defaultNamespace == "draino");
  std::filesystem::remove(files.path("account/ca.crt"));
  checkRefused("ca.crt: No such file");
  std::filesystem::remove(files.path("account/token"));
  checkRefused("automountServiceAccountToken");
  environment["KUBERNETES_SERVICE_PORT"] = "";
  checkRefused("KUBERNETES_SERVICE_PORT: the port");
}

TEST_CASE_FIXTURE(Machine, "an exec plugin gets its arguments, its variables and what it asks about the cluster") {
  use(configWith(
      "server: one.test, certificate-authority-data: Q0E=, extensions: [{name: "
      "client.authentication.k8s.io/exec, extension: {audience: 'a\"b', list: [1, '2', true, null]}}]",
      execWith("command: bin/login, args: [--days, 010], env: [{name: A, value: b}], provideClusterInfo: true")));
  const ExecPlugin plugin = loaded().exec.value();
  CHECK(plugin.command == files.path("bin/login"));
  CHECK(plugin.args == std::vector<std::string>{"--days", "010"});
  REQUIRE(plugin.env.size() == 2);
  CHECK(plugin.env[0].second == "b");
  CHECK(plugin.env[1].first == "KUBERNETES_EXEC_INFO");
  const std::string info =
      R"({"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","spec":{"interactive":false,)"
      R"("cluster":{"server":"https://one.test:443","certificate-authority-data":"Q0E=",)"
      R"("config":{"audience":"a\"b","list":[1,"2",true,null]}}}})";
  CHECK(replaceAll(plugin.env[1].second, ' ', "") == info);
  use(configWith(kServer, execWith("command: aws")));
  CHECK(loaded().exec->command == "aws");
}

TEST_CASE_FIXTURE(Machine, "HTTPS_PROXY applies unless NO_PROXY or loopback exempts the server") {
  struct Case {
    const char* server;
    const char* noProxy;
    bool proxied;
  };
  environment["https_proxy"] = "me:s3cret%40@proxy.test:3128";
  for (const auto& [server, noProxy, proxied] : std::vector<Case>{
           {"api.corp.test", "", true},
           {"api.corp.test", "*", false},
           {"api.corp.test", "other, CORP.test", false},
           {"api.corp.test", "*.corp.test", false},
           {"corp.test", ".corp.test", true},
           {"mycorp.test", "corp.test", true},
           {"corp.test:6443", "corp.test:6443", false},
           {"corp.test:6443", "corp.test:443", true},
           {"10.96.0.1", "10.96.0.0/12", false},
           {"10.112.0.1", "10.96.0.0/12,0.1,10.0.0.0/99", true},
           {"[fd00::1]", "fd00::/8", false},
           {"[fd00::1]", "[fd00:0::1]:443", false},
           {"127.0.0.1", "", false},
           {"[::1]", "", false},
           {"localhost", "", false},
           {"http://corp.test", "", false},
       }) {
    options.master = server;
    environment["NO_PROXY"] = noProxy;
    CHECK_MESSAGE(loaded().proxy.has_value() == proxied, options.master, " with ", environment["NO_PROXY"]);
  }
  options.master = "corp.test";
  CHECK(loaded().proxy->url() == "http://proxy.test:3128");
  CHECK(loaded().proxy->password == "s3cret@");
  environment["HTTPS_PROXY"] = "socks5://me:s3cret@proxy.test";
  checkRefused("HTTPS_PROXY: SOCKS");
  use(configWith("server: one.test, proxy-url: 'http://own.test'", ""));
  CHECK(loaded().proxy->host == "own.test");
}

TEST_CASE("addresses are normalised, or refused without being repeated") {
  CHECK(parseAddress("HTTPS://Rancher.test/k8s/clusters/c-1/")->url() == "https://rancher.test:443/k8s/clusters/c-1");
  CHECK(parseAddress("http://[::1]")->url() == "http://[::1]:80");
  for (const char* text : {"", "https://", "::1", "[::1", "[s3cret]", "[::1]x", "a:0", "a:65536", "a:", "a:s3cret",
                           "a b", "a/s3cret?x", "a\r\nb", "s3cret://a"}) {
    const auto address = parseAddress(text);
    REQUIRE_MESSAGE(!address, std::string(text));
    checkKeepsSecrets(address.error().message);
  }
}

}  // namespace
}  // namespace draino::kubeconfig
