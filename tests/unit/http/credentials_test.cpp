#include <csignal>
#include <list>

#include "client.hpp"
#include "server.hpp"

namespace draino::test {
namespace {

/// A server that echoes who is asking, and refuses whoever is called "revoked".
struct Gate {
  Scratch files;
  Server server{[](Peer& peer) {
    const std::string who = peer.header("Authorization") + peer.clientName();
    peer.reply(who.ends_with("revoked") ? 401 : 200, who + peer.body);
  }};
  kubeconfig::Connection connection = server.connection();

  void usePlugin(const std::string& script, const std::string& version = "v1") {
    connection.token.clear();
    connection.exec = {.apiVersion = "client.authentication.k8s.io/" + version,
                       .command = "sh",
                       .args = {"-c", "cd \"$WORK\"; printf x >> runs; " + script},
                       .env = {{"WORK", files.path("")}}};
  }

  void useCertificateFiles(const std::string& name) {
    connection.token.clear();
    connection.clientCertificate = clusterAuthority().issue(name).pem();
    connection.pemFiles = {.clientCertificate = files.write("me.crt", connection.clientCertificate.chain),
                           .clientKey = files.write("me.key", connection.clientCertificate.key)};
  }

  void issue(const std::string& status) const { files.write("reply", execCredential(status)); }
  std::size_t runs() const { return files.read("runs").size(); }
};

TEST_CASE_FIXTURE(Gate, "a token file that rotates is read again in time, and a gap in it is bridged") {
  connection.tokenFile = files.write("token", "first\n");
  const auto transport = connected(connection, {.filePeriod = std::chrono::milliseconds(0)});
  CHECK(fetch(*transport).body == "Bearer first");
  files.write("token", "second\n");
  CHECK(fetch(*transport).body == "Bearer second");
  std::filesystem::remove(connection.tokenFile);
  CHECK(fetch(*transport).body == "Bearer second");
  CHECK(server.listener().opened == 1);
}

TEST_CASE_FIXTURE(Gate, "after a 401 the token file is read again and the request is repeated, once") {
  connection.tokenFile = files.write("token", "revoked");
  const auto transport = connected(connection, {.filePeriod = std::chrono::hours(1)});
  CHECK(fetch(*transport).head.status == 401);
  CHECK(server.requests() == 2);
  files.write("token", "fresh");
  CHECK(fetch(*transport, {"POST", "/", "text/plain", " body"}).body == "Bearer fresh body");
  files.write("token", "not-due-yet");
  CHECK(fetch(*transport).body == "Bearer fresh");
}

TEST_CASE_FIXTURE(Gate, "a fixed token that gets 401 is not tried again") {
  connection.token = "revoked";
  CHECK(fetch(*connected(connection)).head.status == 401);
  CHECK(server.requests() == 1);
}

TEST_CASE_FIXTURE(Gate, "a plugin runs again when its token has expired or is refused, and not otherwise") {
  usePlugin("cat reply");
  const auto transport = connected(connection);
  issue(R"("token":"expired","expirationTimestamp":"2001-01-01T00:00:00Z")");
  CHECK(fetch(*transport).body == "Bearer expired");
  issue(R"("token":"revoked")");
  CHECK(fetch(*transport).head.status == 401);
  issue(R"("token":"lasting","expirationTimestamp":"9999-01-01T00:00:00Z")");
  CHECK(fetch(*transport).body == "Bearer lasting");
  CHECK(fetch(*transport).body == "Bearer lasting");
  CHECK(runs() == 4);
}

TEST_CASE_FIXTURE(Gate, "a plugin's new client certificate gets a new connection") {
  usePlugin("cat reply", "v1beta1");
  const auto transport = connected(connection);
  for (const char* name : {"alice", "bob"}) {
    const std::string status = certificateStatus(clusterAuthority().issue(name).pem());
    files.write("reply", execCredential(status + R"(,"expirationTimestamp":"2001-01-01T00:00:00Z")", "v1beta1"));
    CHECK(fetch(*transport).body == name);
    CHECK(fetch(*transport).body == name);
  }
  CHECK(server.listener().opened == 2);
}

TEST_CASE_FIXTURE(Gate, "requests share one run of a slow plugin, which blocks nobody") {
  const auto other = connected(connection);
  usePlugin("until [ -e reply ]; do sleep 0.01; done; cat reply");
  const auto transport = connected(connection);
  std::list<Recording> waiting;
  for (int i = 0; i < 5; ++i) waiting.emplace_back(*transport, kube::HttpRequest{"GET", "/"});
  CHECK(fetch(*other).head.status == 200);
  waiting.pop_front();
  issue(R"("token":"shared")");
  for (const Recording& request : waiting) CHECK(request.whole().body == "Bearer shared");
  CHECK(runs() == 1);
  CHECK(server.requests() == 5);
}

TEST_CASE_FIXTURE(Gate, "requests stop waiting for a slow plugin and name it, and its late token is still used") {
  usePlugin("until [ -e reply ]; do sleep 0.01; done; cat reply");
  const auto transport = connected(connection, {.pluginPatience = std::chrono::milliseconds(50)});
  for (int i = 0; i < 2; ++i) checkFails(*transport, EndKind::NotSent, "plugin sh has given no credential within 50ms");
  issue(R"("token":"late")");
  waitUntil([&] { return Recording(*transport, {"GET", "/"}).whole().body == "Bearer late"; });
  CHECK(runs() == 1);
}

TEST_CASE_FIXTURE(Gate, "a 401 from an admission webhook runs no plugin and repeats no request") {
  const Server denying([](Peer& peer) { peer.reply(401, "", "X-Kubernetes-Pf-Flowschema-Uid: 1\r\n"); });
  connection = denying.connection();
  usePlugin("cat reply");
  issue(R"("token":"good")");
  CHECK(fetch(*connected(connection)).head.status == 401);
  CHECK((runs() == 1 && denying.requests() == 1));
}

TEST_CASE_FIXTURE(Gate,
                  "client certificate files are read again in time, and a pair that is half replaced is not used") {
  const auto bob = clusterAuthority().issue("bob").pem();
  useCertificateFiles("alice");
  const auto transport = connected(connection, {.filePeriod = std::chrono::milliseconds(0)});
  CHECK(fetch(*transport).body == "alice");
  files.write("me.crt", bob.chain);
  CHECK(fetch(*transport).body == "alice");
  files.write("me.key", bob.key);
  CHECK(fetch(*transport).body == "bob");
  CHECK(server.listener().opened == 2);
}

TEST_CASE_FIXTURE(Gate, "after a 401 the request is repeated if the client certificate's files have changed") {
  useCertificateFiles("revoked");
  const auto transport = connected(connection, {.filePeriod = std::chrono::hours(1)});
  CHECK(fetch(*transport).head.status == 401);
  CHECK(server.requests() == 1);
  useCertificateFiles("fresh");
  CHECK(fetch(*transport).body == "fresh");
}

TEST_CASE_FIXTURE(Gate, "a plugin that fails is named with the cause, and its output is not repeated") {
  const auto printing = [](const std::string& text) { return "echo '" + text + "'"; };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"echo s3cret; exit 3", "plugin sh failed with exit status 3"},
      {"kill -9 $$", "killed by signal 9"},
      {"yes s3cret", "more than 1 MiB"},
      {"echo s3cret", "did not print a JSON object"},
      {"cat", "did not print a JSON object"},
      {printing(execCredential(R"("token":"s3cret")", "v1beta1")), "did not print an ExecCredential of version"},
      {printing(execCredential(R"("token":7)")), "neither a token nor"},
      {printing(execCredential(R"("token":"s3cret\u000aX: y")")), "line break"},
      {printing(execCredential(R"("token":"s3cret","expirationTimestamp":"soon")")), "RFC 3339"},
      {printing(execCredential(R"("clientKeyData":"s3cret")")), "client certificate is not"},
  };
  for (const auto& [script, words] : cases) {
    usePlugin(script);
    checkFails(*connected(connection), EndKind::NotSent, words);
  }
  connection.exec = {.command = files.path("gone"), .installHint = "Install it."};
  checkFails(*connected(connection), EndKind::NotSent, "cannot be run: No such file or directory. Install it.");
  CHECK(server.requests() == 0);
}

TEST_CASE_FIXTURE(Gate, "a plugin that hangs is stopped at the time limit, or when nobody needs it") {
  usePlugin("echo $$ > pid; exec sleep 600");
  {
    const Recording abandoned(*connected(connection, {.pluginTimeLimit = std::chrono::hours(1)}), {"GET", "/"});
    waitUntil([&] { return files.read("pid").ends_with('\n'); });
  }
  const int pid = std::stoi(files.read("pid"));
  waitUntil([&] { return kill(pid, 0) != 0; });
  checkFails(*connected(connection, {.pluginTimeLimit = std::chrono::milliseconds(50)}), EndKind::NotSent,
             "did not finish within 50ms");
}

TEST_CASE_FIXTURE(Gate, "a plugin inherits no connection") {
  const auto other = connected(connection);
  fetch(*other);
  usePlugin("ls -l /proc/$$/fd/[3-9]* > open 2>&1; cat reply");
  issue(R"("token":"a")");
  fetch(*connected(connection));
  CHECK(files.read("open").find("socket:") == std::string::npos);
}

}  // namespace
}  // namespace draino::test
