#include <list>
#include <set>

#include "client.hpp"
#include "server.hpp"

namespace draino::test {
namespace {

constexpr auto kPaused = Recording::Pace::PauseAfterEachPiece;

void echoBody(Peer& peer) {
  peer.reply(200, peer.body);
}

void streamForever(Peer& peer) {
  peer.startStream();
  while (peer.chunk(std::string(16384, 'x'))) {
  }
}

TEST_CASE("a request arrives as it was given, and the reply comes back with its Retry-After") {
  const Server server([](Peer& peer) { peer.reply(429, peer.head + peer.body, "retry-after: 7\r\n"); });
  auto connection = server.connection();
  connection.server.pathPrefix = "/k8s";
  const std::string body(300'000, 'b');
  const Reply reply =
      fetch(*connected(connection), {"PATCH", "/api/a%2Fb?x=a%3Db%2C%20c&y=1", "application/merge-patch+json", body});
  CHECK(reply.head.status == 429);
  CHECK(reply.head.retryAfter == std::chrono::seconds(7));
  CHECK(reply.body.starts_with("PATCH /k8s/api/a%2Fb?x=a%3Db%2C%20c&y=1 HTTP/1.1\r\n"));
  CHECK(reply.body.ends_with("\r\n\r\n" + body));
  for (const char* header : {"draino/", "Bearer s3cret\r\n", "application/merge-patch+json\r\n"}) {
    checkMentions(reply.body.substr(0, 500), header);
  }
}

TEST_CASE("gzip is offered only for a request that accepts it, and never against the kubeconfig") {
  const Server server([](Peer& peer) {
    peer.reply(200, "as sent", peer.header("Accept-Encoding") == "gzip" ? "Content-Encoding: gzip\r\n" : "");
  });
  const kube::HttpRequest accepting{.method = "GET", .target = "/", .acceptsGzip = true};
  auto connection = server.connection();
  const Reply reply = fetch(*connected(connection), accepting);
  CHECK((reply.head.gzipped && reply.body == "as sent"));
  CHECK(!fetch(*connected(connection)).head.gzipped);
  connection.disableCompression = true;
  CHECK(!fetch(*connected(connection), accepting).head.gzipped);
}

TEST_CASE("a redirect is handed back, not followed") {
  const Server elsewhere(echoBody);
  const std::string location = fmt::format("Location: {}/\r\n", elsewhere.connection().server.url());
  const Server server([&](Peer& peer) { peer.reply(307, "", location); });
  CHECK(fetch(*connected(server.connection())).head.status == 307);
  CHECK(elsewhere.listener().opened == 0);
}

TEST_CASE("a reply that is cut or garbled never counts as complete") {
  const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"HTTP/1.1 2", "closed before the reply was complete"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", "closed before the reply was complete"},
      {chunked + "2\r\nok\r\n", "closed before the reply was complete"},
      {chunked + "9\r\nhalf", "closed before the reply was complete"},
      {chunked + "s3cret\r\n", "not valid HTTP"},
      {chunked + "-1\r\nxxxx\r\n0\r\n\r\n", "not valid HTTP"},
      {"s3cret\r\n\r\n", "not valid HTTP"},
  };
  for (const auto& bad : cases) {
    const Server server([&](Peer& peer) {
      peer.write(bad.first);
      peer.hangUp();
    });
    checkFails(*connected(server.connection()), EndKind::Cut, bad.second);
  }
}

TEST_CASE("a reply is whole however its bytes are split, and after an informational one") {
  const Server server([](Peer& peer) {
    const std::string_view reply =
        "HTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        "2\r\nab\r\na;x=y\r\n0123456789\r\n0\r\n\r\n";
    const std::size_t size = std::stoul(peer.body);
    for (std::size_t at = 0; at < reply.size(); at += size) peer.write(reply.substr(at, size));
  });
  const auto transport = connected(server.connection());
  for (int size = 1; size <= 20; ++size) {
    const Reply reply = fetch(*transport, {"POST", "/", "text/plain", std::to_string(size)});
    CHECK(reply.head.status == 200);
    CHECK(reply.body == "ab0123456789");
  }
  CHECK(server.listener().opened == 1);
}

TEST_CASE("further headers have a line each, and none can add another") {
  const Server server([](Peer& peer) { peer.reply(200, peer.head); });
  const auto transport = connected(server.connection());
  kube::HttpRequest request{"GET", "/"};
  request.headers = {{"X-Group", "a"}, {"X-Group", "b"}};
  checkMentions(fetch(*transport, request).body, "X-Group: a\r\nX-Group: b\r\n");
  request.headers = {{"X-Group", "a\r\nX-User: b"}};
  checkFails(*transport, EndKind::NotSent, "control character", request);
}

TEST_CASE("a request on a connection that the server has closed meanwhile goes out on a new one") {
  const Server server([](Peer& peer) {
    peer.reply(200, "x");
    peer.hangUp();
  });
  const auto transport = connected(server.connection());
  for (int round = 1; round <= 3; ++round) {
    CHECK(fetch(*transport).body == "x");
    waitUntil([&] { return server.listener().closed == round; });
  }
}

TEST_CASE("an endless head or chunk is refused at the limit, and an endless stream is not") {
  const http::Options options{.maxChunkBytes = 100'000};
  for (const char* start :
       {"HTTP/1.1 200 OK\r\nX: ", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n7ffffff0\r\n"}) {
    const Server server([&](Peer& peer) {
      for (bool open = peer.write(start); open;) open = peer.write(std::string(16384, 'x'));
    });
    checkFails(*connected(server.connection(), options), EndKind::Cut, "over 100000 bytes");
  }
  const Server server(streamForever);
  const Recording stream(*connected(server.connection(), options), {"GET", "/"});
  waitUntil([&] { return stream.soFar().body.size() > 1'000'000; });
}

TEST_CASE("NotSent is reported only when the server cannot have seen the request") {
  const Server server([&](Peer& peer) {
    if (peer.body.empty()) return peer.reply(200);
    server.listener().refuseNewConnections();
    peer.hangUp();
  });
  const auto transport = connected(server.connection());
  checkFails(*transport, EndKind::NotSent, "uri", {"GET", "/a b\r\nX: y"});
  fetch(*transport);
  // This one is sent again on a new connection, which is refused.
  checkFails(*transport, EndKind::Cut, "connection refused", {"POST", "/", "text/plain", "write"});
  checkFails(*transport, EndKind::NotSent, server.connection().server.url() + ": connection refused");
}

TEST_CASE("a paused reply delivers nothing more until it is resumed, and holds up no other") {
  const Server server([](Peer& peer) {
    peer.startStream();
    for (const char* piece : {"a", "b", "c", ""}) peer.chunk(piece);
  });
  const auto transport = connected(server.connection());
  Recording paused(*transport, {"GET", "/"}, kPaused);
  for (const std::string expected : {"a", "ab", "abc"}) {
    waitUntil([&] { return paused.soFar().body.size() >= expected.size(); });
    CHECK(fetch(*transport).body == "abc");
    CHECK(paused.soFar().body == expected);
    CHECK(!paused.soFar().end);
    paused.resume();
  }
  CHECK(paused.whole().end->kind == EndKind::Complete);
}

TEST_CASE("a pause reaches back to the server") {
  constexpr int kMegabytes = 64;
  std::atomic<int> written = 0;
  const Server server([&](Peer& peer) {
    const bool counted = peer.head.starts_with("GET /paused");
    peer.startStream();
    for (int i = 0; i < kMegabytes && peer.chunk(std::string(1 << 20, 'x')); ++i) written += counted ? 1 : 0;
    peer.chunk("");
  });
  const auto transport = connected(server.connection());
  const Recording paused(*transport, {"GET", "/paused"}, kPaused);
  waitUntil([&] { return written > 0; });
  // The time that a flowing reply takes is enough for a leaking one to pass, too.
  std::atomic<bool> ended = false;
  const auto flowing =
      transport->send({"GET", "/"}, {[](auto) {}, [](auto) { return true; }, [&](const auto&) { ended = true; }});
  waitUntil([&] { return ended.load(); });
  CHECK(written < kMegabytes / 2);
}

TEST_CASE("resume from inside the callback ends that pause") {
  const Server server([](Peer& peer) { peer.reply(200, std::string(500'000, 'x')); });
  std::mutex mutex;
  std::atomic<bool> complete = false;
  std::unique_ptr<kube::Exchange> exchange;
  const auto pauseAndResume = [&](std::string_view) {
    const std::lock_guard lock(mutex);
    exchange->resume();
    return false;
  };
  const auto noteEnd = [&](const kube::HttpEnd& end) { complete = end.kind == EndKind::Complete; };
  {
    const std::lock_guard lock(mutex);
    exchange = connected(server.connection())->send({"GET", "/"}, {[](auto) {}, pauseAndResume, noteEnd});
  }
  waitUntil([&] { return complete.load(); });
}

TEST_CASE("abandoning a request closes its connection, whether it is mute, quiet, paused or flowing") {
  struct Case {
    std::function<void(Peer&)> handler;
    Recording::Pace pace;
    bool getsHead;
  };
  for (const Case& state : std::vector<Case>{{[](Peer&) {}, kPaused, false},
                                             {[](Peer& peer) { peer.startStream(); }, kPaused, true},
                                             {streamForever, kPaused, true},
                                             {streamForever, Recording::Pace::Flowing, true}}) {
    const Server server(state.handler);
    const auto transport = connected(server.connection());
    {
      const Recording open(*transport, {"GET", "/"}, state.pace);
      waitUntil([&] { return server.requests() == 1 && (open.soFar().head.status != 0) == state.getsHead; });
    }
    waitUntil([&] { return server.listener().closed == 1; });
  }
}

TEST_CASE("connections are reused until they are dropped, those in use included") {
  const Server server([](Peer& peer) { peer.reply(200, "x"); });
  const auto transport = connected(server.connection());
  Recording busy(*transport, {"GET", "/"}, kPaused);
  waitUntil([&] { return !busy.soFar().body.empty(); });
  for (int i = 0; i < 20; ++i) fetch(*transport);
  CHECK(server.listener().opened == 2);

  transport->dropIdleConnections();
  busy.resume();
  busy.whole();
  waitUntil([&] { return server.listener().closed == 2; });
  fetch(*transport);
  CHECK(server.listener().opened == 3);
}

TEST_CASE("many threads send, abandon and drop at once, and one thread answers them") {
  const Server server(echoBody);
  const auto transport = connected(server.connection());
  std::set<std::thread::id> answering;
  const auto noteThread = [&](const auto&) {
    answering.insert(std::this_thread::get_id());
    return true;
  };
  std::list<std::jthread> senders;
  for (int sender = 0; sender < 4; ++sender) {
    senders.emplace_back([&, sender] {
      for (int i = 0; i < 25; ++i) {
        const kube::HttpRequest request{"POST", "/", "text/plain", fmt::format("{}-{}", sender, i)};
        transport->send(request, {noteThread, noteThread, noteThread});
        const auto racing = transport->send(request, {noteThread, noteThread, noteThread});
        if (i % 10 == sender) transport->dropIdleConnections();
        CHECK(fetch(*transport, request).body == request.body);
      }
    });
  }
  senders.clear();
  CHECK(answering.size() == 1);
}

// The other half of the next test.
TEST_CASE("child that exits with requests open" * doctest::skip()) {
  const char* address = std::getenv("SERVER");
  REQUIRE(address != nullptr);
  const auto transport = connected({.server = *kubeconfig::parseAddress(address), .insecureSkipTlsVerify = true});
  std::list<Recording> open;
  for (int i = 0; i < 8; ++i) open.emplace_back(*transport, kube::HttpRequest{"GET", "/"}, kPaused);
  waitUntil([&] { return !open.back().soFar().body.empty(); });
  if (std::getenv("ABRUPTLY") != nullptr) std::exit(42);
}

TEST_CASE("the process exits with its own status while requests are open, or just abandoned") {
  const Server server(streamForever);
  const auto statusOf = [&](const char* variables) {
    const auto command =
        fmt::format("{} SERVER={} '{}' --no-skip -tc='child that exits*' >/dev/null", variables,
                    server.connection().server.url(), std::filesystem::read_symlink("/proc/self/exe").string());
    const int status = std::system(command.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  };
  CHECK(statusOf("") == 0);
  CHECK(statusOf("ABRUPTLY=1") == 42);
}

// Takes 35 s, so it is a ctest entry of its own.
TEST_CASE("a quiet watch outlasts the limit on idle connections" * doctest::skip()) {
  const Server server([](Peer& peer) {
    if (peer.head.starts_with("GET /first")) return peer.reply(200);
    peer.startStream();
    std::this_thread::sleep_for(std::chrono::seconds(35));
    for (const char* piece : {"late", ""}) peer.chunk(piece);
  });
  const auto transport = connected(server.connection());
  fetch(*transport, {"GET", "/first"});
  CHECK(fetch(*transport).body == "late");
  CHECK(server.listener().opened == 1);
}

}  // namespace
}  // namespace draino::test
