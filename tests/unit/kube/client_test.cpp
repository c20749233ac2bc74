#include <algorithm>
#include <map>
#include <optional>

#include "rig.hpp"

namespace draino::kube {
namespace {

struct ClientRig : Rig {
  explicit ClientRig(ClientOptions options = {}) { client.emplace(executor, transport, std::move(options)); }

  void send(Priority priority, std::string target = "/x", StillWanted wanted = {}) {
    client->send({"get", "things", {"GET", std::move(target)}, priority, 10s, 100, std::move(wanted)},
                 [this](Reply reply) { replies.push_back(std::move(reply)); });
  }

  /// Each request's target is its namespace.
  void flood(Priority priority, const std::string& ns, int count) {
    for (; count > 0; --count) {
      client->send({.http = {"POST", '/' + ns}, .priority = priority, .timeout = 1h, .ns = ns},
                   [this, ns](const Reply& reply) {
                     if (reply.kind == Reply::Kind::NotSent) ++dropped[ns];
                   });
    }
  }
  std::ptrdiff_t sentBy(const std::string& ns) const {
    return std::ranges::count_if(transport.sent, [&](const Sent& sent) { return sent.targets('/' + ns + '?'); });
  }
  /// Lets time pass, with a server that answers at once.
  void serveFor(model::Duration time) {
    for (std::size_t next = 0; time > 0ms; time -= 10ms) {
      for (; next < transport.sent.size(); ++next) transport.sent[next].reply(200, "");
      executor.advance(10ms);
    }
  }

  std::map<std::string, int> dropped;
  std::optional<Client> client;
  std::vector<Reply> replies;
};

}  // namespace

TEST_CASE("a silent request ends at its deadline, and takes the pooled connections with it") {
  ClientRig rig;
  rig.send(Priority::Urgent, "/x?a=b");
  CHECK(rig.transport.last().request.target == "/x?a=b&timeout=10000ms");
  rig.executor.advance(10s);
  CHECK(rig.replies.empty());
  rig.executor.advance(1s);
  CHECK(rig.replies.at(0).kind == Reply::Kind::Lost);
  CHECK(rig.replies[0].message == "cannot get things: no reply within 11s");
  CHECK((rig.transport.drops == 1 && !rig.transport.last().open));
}

TEST_CASE("a reply that is too large or cut is never taken for a whole one") {
  ClientRig rig;
  rig.send(Priority::Read);
  rig.transport.last().head(200);
  rig.transport.last().data(std::string(101, 'x'));
  rig.executor.settle();
  CHECK(!rig.transport.last().open);
  rig.send(Priority::Read);
  rig.transport.last().head(200);
  rig.transport.last().end(HttpEnd::Kind::Cut, "reset");
  rig.executor.settle();
  CHECK((rig.replies.at(0).kind == Reply::Kind::TooLarge && !rig.replies[0].ok()));
  CHECK((rig.replies.at(1).kind == Reply::Kind::Lost && !rig.replies[1].ok()));
}

TEST_CASE("a refusal is one line that names the verb and the resource, and is observed") {
  std::string seen;
  ClientRig rig(
      {.observer = [&](const Observation& o) { seen = fmt::format("{} {} {}", o.verb, o.resource, o.status); }});
  rig.send(Priority::Read);
  rig.reply(403, R"({"message":"no\nway"})");
  CHECK(rig.replies.at(0).message == "cannot get things: no\\nway (HTTP 403)");
  CHECK(seen == "get things 403");
}

TEST_CASE("floods of every other priority leave slots and tokens for urgent requests") {
  ClientRig rig({.qps = 1, .burst = 160});
  for (const Priority priority : {Priority::Event, Priority::Status, Priority::Eviction, Priority::Read}) {
    for (int ns = 0; ns < 200; ++ns) rig.flood(priority, std::to_string(ns), 2);
  }
  rig.flood(Priority::Urgent, "cordon", 32);
  CHECK(rig.sentBy("cordon") == 32);
}

TEST_CASE("when tokens are short each priority keeps a tenth of the rate, and together they keep to the limit") {
  ClientRig rig({.qps = 20, .burst = 10});
  const std::map<std::string, Priority> others{{"read", Priority::Read},
                                               {"eviction", Priority::Eviction},
                                               {"status", Priority::Status},
                                               {"event", Priority::Event}};
  rig.flood(Priority::Urgent, "urgent", 500);
  for (const auto& [name, priority] : others) rig.flood(priority, name, 500);
  rig.serveFor(10s);
  for (const auto& [name, priority] : others) CHECK_MESSAGE(rig.sentBy(name) >= 18, name);
  CHECK(rig.sentBy("urgent") >= 120);
  CHECK(rig.transport.sent.size() <= 210);
}

TEST_CASE("namespaces whose requests hang leave slots for another") {
  for (const auto& [priority, hanging, mostForOne] :
       {std::tuple{Priority::Eviction, 60, 32}, {Priority::Status, 8, 4}, {Priority::Event, 8, 4}}) {
    ClientRig rig({.qps = 0});
    for (int ns = 0; ns < hanging; ++ns) rig.flood(priority, std::to_string(ns), 50);
    CHECK(rig.sentBy("0") == mostForOne);
    rig.flood(priority, "honest", 10);
    for (int count = 1; count <= 10; ++count) {
      REQUIRE(rig.sentBy("honest") == count);
      rig.reply(201, "");
    }
  }
}

TEST_CASE("namespaces take turns, and a full queue drops the requests of the one that has the most") {
  ClientRig rig({.qps = 10, .burst = 1, .maxQueued = 20});
  rig.flood(Priority::Event, "noisy", 100);
  rig.flood(Priority::Event, "quiet", 3);
  rig.serveFor(650ms);
  CHECK(rig.sentBy("quiet") == 3);
  CHECK(rig.dropped == std::map<std::string, int>{{"noisy", 82}});
}

TEST_CASE("a webhook's 429 pauses nothing") {
  ClientRig rig;
  rig.send(Priority::Status);
  rig.reply(429, R"({"message":"admission webhook \"a\" denied the request: later"})", 1min);
  CHECK(rig.replies.at(0).denied);
  rig.flood(Priority::Status, "other", 1);
  CHECK(rig.sentBy("other") == 1);
}

TEST_CASE("a request waits for a slot, and is not sent if it is no longer wanted by then") {
  ClientRig rig({.qps = 0, .maxInFlight = 1});
  bool wanted = true;
  rig.send(Priority::Urgent);
  rig.send(Priority::Urgent, "/stale", [&] { return wanted; });
  rig.send(Priority::Urgent, "/third");
  CHECK(rig.transport.sent.size() == 1);
  wanted = false;
  rig.reply(200, "");
  CHECK(rig.replies.at(1).kind == Reply::Kind::Withdrawn);
  CHECK((rig.transport.sent.size() == 2 && rig.transport.last().targets("/third")));
}

TEST_CASE("a throttled request waits for Retry-After and is tried three times; an urgent one goes back to its sender") {
  ClientRig rig;
  rig.send(Priority::Status);
  rig.reply(429, "", 7s);
  rig.send(Priority::Urgent);
  rig.reply(429, "", 2s);
  CHECK(rig.replies.at(0).retryAfter == 2s);
  CHECK(rig.untilNextRequest() == 7s);
  rig.reply(429, "");
  CHECK(rig.untilNextRequest() == 1s);
  rig.reply(429, "");
  CHECK(rig.replies.at(1).status == 429);
}

TEST_CASE("a client that is destroyed calls nothing back, even for replies that have arrived") {
  ClientRig rig;
  rig.send(Priority::Read, "/withdrawn", [] { return false; });
  rig.send(Priority::Read);
  rig.transport.last().reply(200, "");
  rig.send(Priority::Read);
  rig.client.reset();
  rig.executor.advance(1min);
  CHECK((rig.replies.empty() && !rig.transport.last().open));
}

TEST_CASE("a name stays one segment of a URL") {
  CHECK(percentEncode("a-b.c/../d?e=f&g é") == "a-b.c%2F..%2Fd%3Fe%3Df%26g%20%C3%A9");
  CHECK(percentEncode("..") == "%2E%2E");
}

}  // namespace draino::kube
