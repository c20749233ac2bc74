#include "client.hpp"
#include "server.hpp"

namespace draino::test {
namespace {

void tellNames(Peer& peer) {
  peer.reply(200, peer.announcedName() + '|' + peer.clientName());
}

TEST_CASE("the system's roots count only when the cluster names no authority") {
  const KeyPair publicAuthority = KeyPair::authority("public");
  const Scratch files;
  setenv("SSL_CERT_FILE", files.write("roots.pem", publicAuthority.pem().chain).c_str(), 1);
  const Server server(tellNames, {.identity = publicAuthority.issue("server", "IP:127.0.0.1")});
  auto connection = server.connection();
  checkFails(*connected(connection), EndKind::NotSent, "signed by an unknown authority");
  CHECK(server.requests() == 0);
  connection.certificateAuthority.clear();
  CHECK(fetch(*connected(connection)).head.status == 200);
  unsetenv("SSL_CERT_FILE");
}

TEST_CASE("the authority's file is read again after a failure, and one that is empty or damaged changes nothing") {
  const KeyPair next = KeyPair::authority("next");
  const Scratch files;
  const Server server(tellNames, {.identity = next.issue("server", "IP:127.0.0.1")});
  auto connection = server.connection();
  connection.pemFiles.certificateAuthority = files.write("ca.crt", connection.certificateAuthority);
  const auto transport = connected(connection, {.filePeriod = std::chrono::hours(1)});
  checkFails(*transport, EndKind::NotSent, "unknown authority");
  setenv("SSL_CERT_FILE", files.write("roots.pem", next.pem().chain).c_str(), 1);
  for (const std::string& broken : {std::string(), next.pem().chain.substr(0, 200)}) {
    files.write("ca.crt", broken);
    checkFails(*transport, EndKind::NotSent, "unknown authority");
  }
  unsetenv("SSL_CERT_FILE");
  files.write("ca.crt", next.pem().chain);
  CHECK(fetch(*transport).head.status == 200);
}

TEST_CASE("an authority that has left its file is no longer trusted") {
  const Scratch files;
  const Server server(tellNames);
  auto connection = server.connection();
  connection.pemFiles.certificateAuthority = files.write("ca.crt", connection.certificateAuthority);
  const auto transport = connected(connection, {.filePeriod = std::chrono::milliseconds(0)});
  CHECK(fetch(*transport).head.status == 200);
  files.write("ca.crt", KeyPair::authority("next").pem().chain);
  checkFails(*transport, EndKind::NotSent, "unknown authority");
}

TEST_CASE("a certificate that does not fit is refused with its real cause, unless verification is off") {
  const KeyPair& authority = clusterAuthority();
  struct Case {
    KeyPair identity;
    std::string serverName;
    std::string words;
  };
  for (const Case& bad : std::vector<Case>{
           {authority.issue("api.test", "DNS:other.test"), "api.test", "not valid for api.test"},
           {authority.issue("api.test"), "api.test", "not valid for api.test"},
           {authority.issue("127.0.0.1", "IP:127.0.0.2"), "", "not valid for 127.0.0.1"},
           {authority.issue("server", "IP:127.0.0.1"), "api.test", "not valid for api.test"},
           {authority.issue("server", "IP:127.0.0.1", -60), "", "certificate has expired"},
           {KeyPair::authority("cluster").issue("server", "IP:127.0.0.1"), "", "unknown authority"},
       }) {
    const Server server(tellNames, {.identity = bad.identity});
    auto connection = server.connection();
    connection.tlsServerName = bad.serverName;
    checkFails(*connected(connection), EndKind::NotSent, bad.words);
    CHECK(server.requests() == 0);
    connection.insecureSkipTlsVerify = true;
    CHECK(fetch(*connected(connection)).head.status == 200);
  }
}

TEST_CASE("tls-server-name is announced and verified, and an IP address is not announced") {
  const Server named(tellNames, {.identity = clusterAuthority().issue("server", "DNS:api.test")});
  auto connection = named.connection();
  connection.tlsServerName = "api.test";
  CHECK(fetch(*connected(connection)).body == "api.test|");
  const Server unnamed(tellNames);
  CHECK(fetch(*connected(unnamed.connection())).body == "|");
}

TEST_CASE("a client certificate is presented, and a server that demands one is not reached without it") {
  const Server server(tellNames, {.demandClientCertificate = true});
  auto connection = server.connection();
  const auto end = Recording(*connected(connection), {"GET", "/"}).whole().end;
  CHECK(end->kind != EndKind::Complete);
  CHECK(server.requests() == 0);
  connection.clientCertificate = clusterAuthority().issue("alice").pem();
  CHECK(fetch(*connected(connection)).body == "|alice");
}

TEST_CASE("damaged certificates and keys are refused before any request") {
  const auto alice = clusterAuthority().issue("alice").pem();
  const auto bob = clusterAuthority().issue("bob").pem();
  const std::vector<std::pair<kubeconfig::Connection, std::string>> cases = {
      {{.certificateAuthority = "s3cret"}, "certificate authority is not"},
      {{.certificateAuthority = alice.chain + bob.chain.substr(0, 200)}, "certificate authority is not"},
      {{.clientCertificate = {alice.key, alice.chain}}, "client certificate is not"},
      {{.clientCertificate = {alice.chain, "s3cret"}}, "client key is not"},
      {{.clientCertificate = {alice.chain, bob.key}}, "does not belong"},
  };
  for (const auto& [connection, words] : cases) {
    const auto transport = http::connect(connection);
    REQUIRE(!transport);
    checkMentions(transport.error().message, words);
    checkKeepsSecrets(transport.error().message);
  }
}

TEST_CASE("a plain HTTP server works as http, and is named as the fault under https") {
  const Listener plain("127.0.0.1", [](int socket) {
    const std::string_view reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi";
    std::array<char, 4096> request{};
    while (read(socket, request.data(), request.size()) > 0) sendTo(socket, reply);
  });
  kubeconfig::Connection connection{.server = plain.address, .insecureSkipTlsVerify = true};
  checkFails(*connected(connection), EndKind::NotSent, "does not speak TLS");
  connection.server.tls = false;
  CHECK(fetch(*connected(connection)).body == "hi");
}

TEST_CASE("a plain server's request goes to the proxy whole, and its reply may last until the connection closes") {
  const Listener proxy("127.0.0.1", [](int socket) {
    std::string head;
    for (char c = 0; !head.ends_with("\r\n\r\n") && read(socket, &c, 1) == 1;) head += c;
    sendTo(socket, "HTTP/1.1 200 OK\r\n\r\n" + head);
  });
  kubeconfig::Connection connection{.server = {.tls = false, .host = "api.test", .port = 80}};
  connection.proxy = {.tls = false, .host = "127.0.0.1", .port = proxy.address.port, .user = "me", .password = "pw"};
  const std::string head = fetch(*connected(connection), {"GET", "/api"}).body;
  CHECK(head.starts_with("GET http://api.test:80/api HTTP/1.1\r\n"));
  checkMentions(head, "Proxy-Authorization: Basic bWU6cHc=\r\n");
}

TEST_CASE("IPv4 and IPv6 servers are reached directly, and through a proxy that wants a password") {
  for (const char* host : {"127.0.0.1", "::1"}) {
    const Server server([](Peer& peer) { peer.reply(200, peer.header("Host") + peer.header("Proxy-Authorization")); },
                        {.host = host});
    auto connection = server.connection();
    CHECK(fetch(*connected(connection)).body == connection.server.authority());

    const Proxy proxy(connection.server);
    connection.proxy = proxy.address();
    CHECK(fetch(*connected(connection)).body == connection.server.authority());
    CHECK(proxy.tunnels() == 1);
    connection.tlsServerName = "other.test";
    checkFails(*connected(connection), EndKind::NotSent, "not valid for other.test");
    connection.proxy = proxy.address("wrong-s3cret");
    checkFails(*connected(connection), EndKind::NotSent, "the proxy refused the tunnel with status 407");
  }
}

}  // namespace
}  // namespace draino::test
