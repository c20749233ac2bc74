#include "draino/kube/elector.hpp"

#include <optional>

#include "rig.hpp"

namespace draino::kube {
namespace {

/// Its renewTime lies far in the past, which must not matter.
std::string leaseOf(std::string_view holder, int version) {
  return fmt::format(R"({{"metadata":{{"resourceVersion":"{}","annotations":{{"left":"behind"}}}},"spec":{{
    "holderIdentity":"{}","leaseDurationSeconds":20,"renewTime":"2001-01-01T00:00:00.000000Z"}}}})",
                     version, holder);
}

struct ElectorRig : Rig {
  ElectorRig() {
    elector.emplace(executor, transport,
                    ElectorOptions{.ns = "ops", .name = "draino", .identity = "me", .fit = [this] { return fit; }},
                    ElectorCallbacks{[this](const model::Labels& found) {
                                       journal.push_back(fmt::format("started {}", found.size()));
                                     },
                                     [this] { journal.emplace_back("stopped"); },
                                     [this](const std::string& holder) { journal.push_back("behind " + holder); },
                                     [this](const std::string& message) { journal.push_back(message); }});
  }

  void win() {
    reply(200, leaseOf("", 1));
    reply(200, leaseOf("me", 2));
    REQUIRE(told() == "started 1");
  }
  void publish(std::string value) {
    elector->publish({{"key", std::move(value)}},
                     [this](bool stored) { journal.emplace_back(stored ? "stored" : "lost"); });
    executor.settle();
  }
  void release() {
    elector->release([this] { journal.emplace_back("released"); });
    CHECK(!elector->mayWrite());
    executor.settle();
  }
  const std::string& method() { return transport.last().request.method; }
  bool wrote(std::string_view part) { return contains(transport.last().request.body, part); }
  /// Gives every read the same answer, and says how long it took until a write came.
  model::Duration untilWrite(int status, const std::string& body) {
    const model::Instant start = executor.now().steady;
    for (reply(status, body); method() == "GET" && executor.now().steady - start < 5min;) {
      untilNextRequest();
      reply(status, body);
    }
    return executor.now().steady - start;
  }

  bool fit = true;
  std::optional<Elector> elector;
};

}  // namespace

TEST_CASE("a process that is not fit neither renews the Lease nor takes it") {
  ElectorRig rig;
  rig.win();
  rig.fit = false;
  const std::size_t sent = rig.transport.sent.size();
  rig.executor.advance(1min);
  CHECK((rig.transport.sent.size() == sent && rig.told() == "stopped" && !rig.elector->mayWrite()));
  rig.fit = true;
  CHECK(rig.untilNextRequest() <= 2s);
}

TEST_CASE("a leader whose Lease goes back to an older version starts a new term") {
  ElectorRig rig;
  rig.win();
  rig.untilNextRequest();
  rig.reply(409, "");
  rig.reply(200, leaseOf("me", 1));
  CHECK(rig.told() == "the Lease: the version went back from 2 to 1, as after a restore of etcd; stopped");
  CHECK(!rig.elector->mayWrite());
  rig.reply(200, leaseOf("me", 1));
  rig.reply(200, leaseOf("me", 2));
  CHECK(rig.told() == "started 1");
}

TEST_CASE("a standby waits out the last holder that it saw, whoever a restored Lease names") {
  for (const char* restored : {"", "me"}) {
    ElectorRig rig;
    rig.reply(200, leaseOf("rival", 100));
    rig.untilNextRequest();
    CHECK(rig.untilWrite(200, leaseOf(restored, 99)) == 20s);
  }
}

TEST_CASE("a standby takes over once the Lease has not changed for its holder's duration, by the local clock") {
  ElectorRig rig;
  for (int version = 1; version < 30; ++version) {
    rig.reply(200, leaseOf("rival", version));
    CHECK(rig.told() == "behind rival");
    rig.untilNextRequest();
  }
  CHECK(rig.untilWrite(200, leaseOf("rival", 30)) == 20s);
  CHECK((rig.method() == "PUT" && rig.wrote(R"("resourceVersion":"30")") && rig.wrote(R"("left":"behind")")));
  CHECK(!rig.elector->mayWrite());
}

TEST_CASE("deleting the Lease does not make two leaders") {
  ElectorRig rig;
  rig.reply(200, leaseOf("rival", 1));
  rig.untilNextRequest();
  CHECK(rig.untilWrite(404, "") == 20s);
  CHECK((rig.method() == "POST" && rig.wrote(R"("left":"behind")")));
}

TEST_CASE("the loser of a race stands by without complaint") {
  ElectorRig rig;
  rig.reply(404, "");
  rig.reply(409, "");
  rig.reply(200, leaseOf("rival", 1));
  CHECK(rig.told() == "behind rival");
}

TEST_CASE("the right to write ends at the deadline, counted from sending, even if the elector is frozen") {
  ElectorRig rig;
  rig.win();
  CHECK(rig.untilNextRequest() == 2s);
  rig.executor.advance(3s);
  rig.reply(200, leaseOf("me", 3));
  rig.transport.last().reply(200, leaseOf("me", 4));
  rig.executor.skip(7s - 1ms);
  CHECK(rig.elector->mayWrite());
  rig.executor.skip(1ms);
  CHECK(!rig.elector->mayWrite());
  rig.executor.settle();
  CHECK(rig.told() == "stopped");
  CHECK(!rig.elector->mayWrite());
}

TEST_CASE("one lost renewal does not cost the lead") {
  ElectorRig rig;
  rig.win();
  rig.untilNextRequest();
  rig.untilNextRequest();
  rig.reply(200, leaseOf("me", 3));
  CHECK(rig.wrote(R"("resourceVersion":"3")"));
  rig.reply(200, leaseOf("me", 4));
  rig.executor.skip(9s);
  CHECK((rig.elector->mayWrite() && !contains(rig.told(), "stopped")));
}

TEST_CASE("a leader that cannot renew stops at its deadline, and may win again") {
  ElectorRig rig;
  rig.win();
  rig.executor.advance(9s);
  rig.publish("v");
  CHECK(!contains(rig.told(), "stopped"));
  rig.executor.advance(1s);
  CHECK(rig.told().ends_with("lost; stopped"));
  rig.reply(200, leaseOf("me", 2));
  CHECK(!rig.wrote("key"));
  rig.reply(200, leaseOf("me", 3));
  CHECK((rig.told() == "started 1" && rig.elector->mayWrite()));
}

TEST_CASE("a leader that finds another holder stops at once") {
  ElectorRig rig;
  rig.win();
  rig.untilNextRequest();
  rig.reply(409, "");
  rig.reply(200, leaseOf("rival", 9));
  CHECK((rig.told() == "stopped" && !rig.elector->mayWrite()));
}

TEST_CASE("annotations are written at once, and confirmed only by the write that carried them") {
  ElectorRig rig;
  rig.publish("early");
  CHECK(rig.told() == "lost");
  rig.win();
  rig.publish("one");
  rig.publish("two");
  CHECK(rig.wrote(R"("key":"one")"));
  rig.reply(200, leaseOf("me", 3));
  CHECK(rig.told() == "stored");
  rig.reply(500, "");
  CHECK(rig.told() == "cannot update leases: HTTP 500");
  rig.untilNextRequest();
  rig.reply(200, leaseOf("me", 3));
  CHECK(rig.wrote(R"("key":"two")"));
  rig.reply(200, leaseOf("me", 4));
  CHECK(rig.told() == "stored");
}

TEST_CASE("release gives up a Lease whose last write is still under way, and then all is quiet") {
  ElectorRig rig;
  rig.reply(200, leaseOf("", 1));
  rig.release();
  rig.reply(200, leaseOf("me", 2));
  CHECK((rig.wrote(R"("holderIdentity":"")") && rig.wrote(R"("left":"behind")")));
  rig.reply(200, leaseOf("", 3));
  rig.executor.advance(1min);
  CHECK((rig.told() == "released" && rig.transport.sent.size() == 4));
}

TEST_CASE("release does not wait long for a silent server, and never touches another's Lease") {
  ElectorRig leader;
  leader.win();
  leader.release();
  leader.executor.advance(1s);
  CHECK(leader.told() == "released");

  ElectorRig standby;
  standby.release();
  standby.reply(200, leaseOf("", 1));
  CHECK((standby.told() == "released" && standby.transport.sent.size() == 1));
}

TEST_CASE("an elector may be destroyed with callbacks queued") {
  for (int steps = 0; steps < 2; ++steps) {
    ElectorRig rig;
    rig.reply(404, "");
    rig.transport.last().reply(201, leaseOf("me", 1));
    for (int step = 0; step < steps; ++step) rig.executor.step();
    rig.elector->publish({}, [&](bool) { rig.journal.emplace_back("published"); });
    rig.elector.reset();
    rig.executor.advance(1min);
    CHECK(rig.told().empty());
  }
}

}  // namespace draino::kube
