#include <algorithm>

#include "informer_rig.hpp"

namespace draino::kube {
namespace {

constexpr std::string_view kStepBackFromTen =
    "stale; cannot watch configmaps: the version went back from 10 to 9, as after a restore of etcd";

/// Lets the latest watch run its length and end in good order, with nothing in it.
void endEmptyWatch(InformerRig& rig) {
  Sent& watch = *std::find_if(rig.transport.sent.rbegin(), rig.transport.sent.rend(),
                              [](const Sent& sent) { return sent.targets("watch=true"); });
  watch.head(200);
  rig.executor.advance(30s);
  watch.end();
  rig.executor.settle();
}

}  // namespace

TEST_CASE("a broken watch is not resumed on a server whose version went back") {
  InformerRig rig;
  rig.sync();
  rig.transport.last().end(HttpEnd::Kind::Cut, "reset");
  rig.serverIsAt(9);
  CHECK(contains(rig.told(), "the version went back from 10 to 9"));
  rig.untilNextRequest();
  REQUIRE(rig.listing());
  rig.reply(200, pageOf(named("a", 5), 9));
  CHECK((rig.told() == "replace a; live" && rig.watchingFrom(9)));
}

TEST_CASE("a server that was away is listed afresh, whatever version it comes back with") {
  InformerRig rig;
  rig.sync();
  rig.transport.last().end(HttpEnd::Kind::Cut, "reset");
  rig.untilNextRequest();
  rig.transport.last().end(HttpEnd::Kind::NotSent, "refused");
  rig.untilNextRequest();
  CHECK(rig.listing());
}

TEST_CASE("a watch that brings nothing is checked against the server's version") {
  InformerRig rig;
  rig.sync();
  endEmptyWatch(rig);
  rig.serverIsAt(100);
  CHECK(rig.told().empty());
  endEmptyWatch(rig);
  rig.serverIsAt(9);
  CHECK(rig.told() == kStepBackFromTen);
  rig.untilNextRequest();
  CHECK(rig.listing());
}

TEST_CASE("an event that is older than the watch is not believed") {
  InformerRig rig;
  rig.sync();
  rig.stream(eventOf("MODIFIED", named("a", 9)));
  CHECK(rig.told() == kStepBackFromTen);
}

TEST_CASE("watches that stay empty end in a list, which counts as stale since the last news if it is slow") {
  InformerRig rig;
  rig.sync();
  const model::Instant listedAt = rig.executor.now().steady;
  for (int watch = 1; watch < 5; ++watch) {
    endEmptyWatch(rig);
    rig.serverIsAt(100);
  }
  endEmptyWatch(rig);
  CHECK((rig.listing() && rig.told().empty()));
  rig.executor.advance(5s);
  CHECK((rig.told() == "stale" && rig.informer->confirmedAt() == listedAt));
  rig.reply(200, pageOf(named("c"), 100));
  CHECK(rig.told() == "replace c; live");
}

TEST_CASE("a kind that starts being served counts as served, even with no objects") {
  InformerRig rig(true);
  rig.reply(404, "");
  CHECK(!rig.informer->served());
  rig.untilNextRequest();
  rig.reply(200, pageOf("", 1));
  CHECK(rig.informer->served());
}

}  // namespace draino::kube
