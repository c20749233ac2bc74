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

TEST_CASE("a flood of events and status never delays an urgent request") {
  ClientRig rig({.qps = 1, .burst = 6, .maxQueued = 20});
  for (int count = 0; count < 30; ++count) rig.send(Priority::Event, "/event");
  rig.send(Priority::Status, "/status");
  CHECK(rig.transport.sent.size() == 3);
  for (int count = 0; count < 4; ++count) rig.send(Priority::Urgent, "/urgent");
  CHECK(rig.transport.sent.size() == 6);
  CHECK(rig.untilNextRequest() == 1s);
  CHECK(rig.transport.last().targets("/urgent"));
  CHECK(rig.untilNextRequest() == 4s);
  CHECK(rig.transport.last().targets("/status"));
  CHECK(rig.replies.size() == 7);
  CHECK(rig.replies.at(0).message == "cannot get things: too many requests are waiting");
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
