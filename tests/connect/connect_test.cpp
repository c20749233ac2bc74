#include <map>

#include "unit/http/client.hpp"
#include "unit/http/pki.hpp"
#include "unit/http/sockets.hpp"

namespace draino::test {
namespace {

kubeconfig::Connection mustLoad(const kubeconfig::Options& options) {
  auto connection = kubeconfig::load(options);
  if (!connection) FAIL(connection.error().message);
  return *connection;
}

kube::HttpRequest post(std::string target, std::string body) {
  return {"POST", std::move(target), "application/json", std::move(body)};
}

void checkKnownAs(kube::Transport& transport, const std::string& user) {
  const Reply reply = fetch(transport, post("/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}"));
  checkMentions(reply.body, fmt::format(R"("username":"{}")", user));
}

/// The control plane of scripts/with-cluster, and a directory for one more way to reach it.
struct RealCluster {
  Scratch files;
  kubeconfig::Connection admin;
  std::unique_ptr<kube::Transport> asAdmin;

  RealCluster() {
    const std::filesystem::path directory = kubeconfig::processEnvironment("DRAINO_CLUSTER_DIR");
    REQUIRE_MESSAGE(!directory.empty(), "run this under scripts/with-cluster");
    for (const char* name : {"ca.crt", "ca.key"}) std::filesystem::copy(directory / name, files.path(name));
    admin = mustLoad({});
    asAdmin = connected(admin);
  }

  std::unique_ptr<kube::Transport> connectAs(const std::string& user, const std::string& moreCluster = "") const {
    const std::string text = fmt::format(
        "current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n"
        "clusters: [{{name: c, cluster: {{server: '{}', certificate-authority: ca.crt, {}}}}}]\n"
        "users: [{{name: u, user: {{{}}}}}]\n",
        admin.server.url(), moreCluster, user);
    return connected(mustLoad({.path = files.write("config", text)}));
  }

  kubeconfig::ClientCertificate certificateFor(const std::string& user) const {
    return KeyPair::fromPem(files.read("ca.crt"), files.read("ca.key")).issue(user).pem();
  }

  std::string tokenOfNewAccount(const std::string& name) const {
    const std::string accounts = "/api/v1/namespaces/default/serviceaccounts";
    const auto create = post(accounts, fmt::format(R"({{"metadata":{{"name":"{}"}}}})", name));
    waitUntil([&] { return fetch(*asAdmin, create).head.status == 201; });
    const std::string reply = fetch(*asAdmin, post(fmt::format("{}/{}/token", accounts, name), "{}")).body;
    const std::string key = R"("token":")";
    const auto start = reply.rfind(key) + key.size();
    return reply.substr(start, reply.find('"', start) - start);
  }
};

TEST_CASE_FIXTURE(RealCluster, "a token is accepted, and a wrong one gets 401") {
  checkKnownAs(*connectAs("token: " + admin.token), "admin");
  CHECK(fetch(*connectAs("token: wrong"), {"GET", "/api"}).head.status == 401);
}

TEST_CASE_FIXTURE(RealCluster, "a client certificate is accepted") {
  const auto pem = certificateFor("alice");
  files.write("alice.crt", pem.chain);
  files.write("alice.key", pem.key);
  checkKnownAs(*connectAs("client-certificate: alice.crt, client-key: alice.key"), "alice");
}

TEST_CASE_FIXTURE(RealCluster, "a plugin's token is accepted until it expires, and then its certificate") {
  std::filesystem::permissions(files.write("login", "#!/bin/sh\ncat \"$0.json\"\n"), std::filesystem::perms::owner_all);
  const auto transport = connectAs("exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login}");
  files.write("login.json",
              execCredential(fmt::format(R"("token":"{}","expirationTimestamp":"2001-01-01T00:00:00Z")", admin.token)));
  checkKnownAs(*transport, "admin");
  files.write("login.json", execCredential(certificateStatus(certificateFor("bob"))));
  checkKnownAs(*transport, "bob");
}

TEST_CASE_FIXTURE(RealCluster, "a pod's service account is accepted, and its rotated token replaces a refused one") {
  std::map<std::string, std::string> environment{{"KUBERNETES_SERVICE_HOST", admin.server.host},
                                                 {"KUBERNETES_SERVICE_PORT", std::to_string(admin.server.port)}};
  files.write("token", "expired");
  const auto transport = connected(mustLoad(
      {.serviceAccountDirectory = files.path(""), .environment = [&](const char* name) { return environment[name]; }}));
  CHECK(fetch(*transport, {"GET", "/api"}).head.status == 401);
  files.write("token", tokenOfNewAccount("in-pod"));
  checkKnownAs(*transport, "system:serviceaccount:default:in-pod");
}

TEST_CASE_FIXTURE(RealCluster, "KUBERNETES_SERVICE_HOST=::1 connects") {
  // The API server listens on IPv4 alone.
  const Listener relay("::1", [&](int client) { relayTo(admin.server, client); });
  std::map<std::string, std::string> environment{{"KUBERNETES_SERVICE_HOST", "::1"},
                                                 {"KUBERNETES_SERVICE_PORT", std::to_string(relay.address.port)}};
  files.write("token", admin.token);
  const auto connection = mustLoad(
      {.serviceAccountDirectory = files.path(""), .environment = [&](const char* name) { return environment[name]; }});
  checkKnownAs(*connected(connection), "admin");
}

TEST_CASE_FIXTURE(RealCluster, "tls-server-name is verified, and another authority is refused") {
  checkKnownAs(*connectAs("token: " + admin.token, "tls-server-name: kubernetes.default.svc"), "admin");
  checkFails(*connectAs("token: s3cret", "tls-server-name: other.test"), EndKind::NotSent, "not valid for other.test");
  files.write("ca.crt", KeyPair::authority("other").pem().chain);
  checkFails(*connectAs("token: s3cret"), EndKind::NotSent, "signed by an unknown authority");
}

TEST_CASE_FIXTURE(RealCluster, "through a proxy, a watch streams while a write goes by") {
  const Proxy proxy(admin.server);
  const auto transport =
      connectAs("token: " + admin.token, fmt::format("proxy-url: 'http://me:s3cret@{}'", proxy.address().authority()));
  const Recording watch(*transport, {"GET", "/api/v1/nodes?watch=true&resourceVersion=0"});
  waitUntil([&] { return watch.soFar().head.status == 200; });
  CHECK(fetch(*transport, post("/api/v1/nodes", R"({"metadata":{"name":"proxied"}})")).head.status == 201);
  waitUntil([&] { return watch.soFar().body.find("proxied") != std::string::npos; });
  CHECK(proxy.tunnels() == 2);
}

TEST_CASE_FIXTURE(RealCluster, "a watch that the server ends is complete") {
  CHECK(fetch(*asAdmin, {"GET", "/api/v1/nodes?watch=true&resourceVersion=0&timeoutSeconds=1"}).head.status == 200);
}

}  // namespace
}  // namespace draino::test
