#include "probe_server.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <future>
#include <list>
#include <utility>

#include "unit/http/sockets.hpp"

namespace draino::service {
namespace {

class Visitor {
 public:
  Visitor(int port, std::string_view request)
      : socket_(test::openSocket({.host = "127.0.0.1", .port = port}, ::connect)) {
    const timeval patience{.tv_sec = 15};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    say(request);
  }
  Visitor(const Visitor&) = delete;
  ~Visitor() { close(socket_); }

  void say(std::string_view text) const { test::sendTo(socket_, text); }

  /// All that comes until the server hangs up.
  std::string reply() const {
    std::string text;
    std::array<char, 65536> buffer{};
    ssize_t got = 0;
    while ((got = read(socket_, buffer.data(), buffer.size())) > 0) text.append(buffer.data(), std::size_t(got));
    REQUIRE_MESSAGE((got == 0 || errno != EAGAIN), "the server neither answers nor hangs up");
    return text;
  }

  bool hasNews(int waitMilliseconds = 0) const {
    pollfd readable{socket_, POLLIN, 0};
    return poll(&readable, 1, waitMilliseconds) > 0;
  }

 private:
  int socket_;
};

std::string get(std::string_view path) {
  return fmt::format("GET {} HTTP/1.1\r\nHost: here\r\n\r\n", path);
}

constexpr std::size_t kLargePageBytes = std::size_t{6} << 20;

struct Probes {
  ~Probes() { release(); }

  void release() {
    if (!std::exchange(released, true)) gate.set_value();
  }
  std::string ask(std::string_view request) const { return Visitor(port, request).reply(); }
  void admit(int count, std::string_view request) {
    for (; count > 0; --count) crowd.emplace_back(port, request);
  }
  void checkHealthy() const { REQUIRE(ask(get("/healthz")).ends_with("\r\n\r\nok\n")); }

  Page heldPage() {
    const int number = ++heldPages;
    opened.wait();
    return {200, fmt::format("page {}", number)};
  }

  bool released = false;
  std::promise<void> gate;
  std::shared_future<void> opened = gate.get_future();
  std::atomic<int> heldPages = 0;
  ProbeServer server{{{"/healthz",
                       [] {
                         return Page{200, "ok\n"};
                       }},
                      {"/unwell",
                       [] {
                         return Page{503, "no\n", "text/x-no"};
                       }},
                      {"/throws", []() -> Page { throw std::runtime_error("no"); }},
                      {"/large",
                       [] {
                         return Page{200, std::string(kLargePageBytes, 'x')};
                       }},
                      {"/held", [this] { return heldPage(); }}}};
  int port = *server.listen("127.0.0.1", 0);
  std::list<Visitor> crowd;
};

TEST_CASE_FIXTURE(Probes, "pages are served whole and plain, and other requests are refused") {
  const std::string unwell = ask("GET /unwell?verbose HTTP/1.0\r\n\r\n");
  CHECK((unwell.starts_with("HTTP/1.1 503") && unwell.ends_with("\r\n\r\nno\n")));
  CHECK(unwell.find("Content-Type: text/x-no\r\n") != std::string::npos);
  CHECK(ask("GET /healthz HTTP/1.1\r\nRange: bytes=0-0\r\nAccept-Encoding: br\r\n\r\n").ends_with("\r\n\r\nok\n"));
  const std::string head = ask("HEAD /healthz HTTP/1.1\r\n\r\n");
  CHECK((head.starts_with("HTTP/1.1 200") && head.ends_with("\r\n\r\n")));
  CHECK(ask(get("/large")).size() > kLargePageBytes);
  CHECK(ask(get("/other")).starts_with("HTTP/1.1 404"));
  CHECK(ask(get("/throws")).starts_with("HTTP/1.1 500"));
  CHECK(ask("POST /healthz HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 405"));
  CHECK(ask("nonsense\r\n\r\n").starts_with("HTTP/1.1 400"));
  CHECK(ask("GET /healthz HTTP/1.1\r\nA: " + std::string(20000, 'a') + "\r\n\r\n").empty());
}

TEST_CASE_FIXTURE(Probes, "a port that is taken is refused by name") {
  const auto second = ProbeServer({}).listen("127.0.0.1", port);
  REQUIRE(!second);
  CHECK(second.error().message.ends_with("Address already in use"));
}

TEST_CASE_FIXTURE(Probes, "a probe does not wait for hundreds of idle or unfinished requests, which are cut off") {
  admit(200, "");
  admit(200, "GET /healthz HTTP/1.1\r\nA: ");
  checkHealthy();
  for (const Visitor& visitor : crowd) CHECK(visitor.reply().empty());
}

TEST_CASE_FIXTURE(Probes, "a request that arrives in pieces is answered") {
  const Visitor visitor(port, "GET /healthz HTTP/1.1\r\n\r");
  checkHealthy();
  visitor.say("\n");
  CHECK(visitor.reply().ends_with("ok\n"));
}

TEST_CASE_FIXTURE(Probes, "a probe does not wait for slow readers, whose replies are held only up to a bound") {
  admit(20, get("/large"));
  for (const Visitor& visitor : crowd) REQUIRE(visitor.hasNews(15000));
  checkHealthy();
  CHECK(std::ranges::count_if(crowd, [](const Visitor& each) { return each.reply().size() > kLargePageBytes; }) == 2);
}

TEST_CASE_FIXTURE(Probes, "a probe does not wait for scrapes that wait, and they share a page begun after they asked") {
  const Visitor first(port, get("/held"));
  while (heldPages == 0) std::this_thread::yield();
  admit(100, get("/held"));
  checkHealthy();
  CHECK(!first.hasNews());
  release();
  CHECK(first.reply().ends_with("page 1"));
  for (const Visitor& visitor : crowd) CHECK(visitor.reply().ends_with("page 2"));
}

TEST_CASE_FIXTURE(Probes, "idle callers do not push out a scrape that waits") {
  const Visitor scrape(port, get("/held"));
  while (heldPages == 0) std::this_thread::yield();
  admit(400, "");
  checkHealthy();
  release();
  CHECK(scrape.reply().ends_with("page 1"));
}

}  // namespace
}  // namespace draino::service
