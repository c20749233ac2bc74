#include "draino/kube/watch_decoder.hpp"
#include "informer_rig.hpp"

namespace draino::kube {

TEST_CASE("an informer lists page by page, then watches from the list's version, always by name") {
  InformerRig rig;
  rig.reply(200, pageOf(named("a"), 10, "t/1"));
  CHECK(rig.transport.last().targets("&continue=t%2F1"));
  CHECK(rig.told().empty());
  rig.reply(200, pageOf(named("b"), 10));
  CHECK(rig.watchingFrom(10));
  rig.open();
  for (const char byte : eventOf("ADDED", named("c", 11)) + eventOf("DELETED", named("a", 12))) rig.stream({&byte, 1});
  CHECK(rig.told() == "replace a b; live; put c; remove a");
  for (const Sent& sent : rig.transport.sent) CHECK(sent.targets("configmaps?fieldSelector=metadata.name%3Da%5C%2Cb&"));
}

TEST_CASE("a routine renewal carries on from the last bookmark, and stays live") {
  InformerRig rig;
  rig.sync();
  rig.executor.advance(30s);
  rig.stream(eventOf("BOOKMARK", named("", 40)));
  rig.transport.last().end();
  CHECK(rig.untilNextRequest() == 0s);
  CHECK(rig.watchingFrom(40));
  CHECK(rig.told().empty());
}

TEST_CASE("a watch whose socket goes mute is noticed and reopened within 45 s") {
  InformerRig rig;
  rig.sync();
  for (int round = 1; round <= 20; ++round) {
    const model::Duration took = rig.untilNextRequest();
    CHECK((took > 30s && took < 45s));
    rig.serverIsAt(10);
    CHECK((rig.watchingFrom(10) && rig.transport.drops == round));
    rig.open();
    rig.executor.advance(1s);
    CHECK(rig.told() == "stale; cannot watch configmaps: the connection went silent; live");
  }
}

TEST_CASE("a watch that never opens is given up sooner") {
  InformerRig rig;
  rig.reply(200, pageOf("", 10));
  CHECK(rig.untilNextRequest() < 11s);
  CHECK(rig.transport.drops == 1);
}

TEST_CASE("after a 410 inside the stream, a new list shows what was deleted meanwhile") {
  InformerRig rig;
  rig.sync();
  rig.transport.last().end(HttpEnd::Kind::Cut, "reset");
  rig.serverIsAt(40);
  rig.open();
  rig.stream(eventOf("ERROR", R"({"code":410,"message":"too old"})"));
  rig.untilNextRequest();
  CHECK(rig.told() == "stale; cannot watch configmaps: reset");
  CHECK(rig.listing());
  rig.reply(200, pageOf(named("b"), 50));
  CHECK(rig.told() == "replace b; live");
  CHECK(rig.watchingFrom(50));
}

TEST_CASE("an expired continue token starts the list over, without its earlier pages") {
  InformerRig rig;
  rig.reply(200, pageOf(named("a"), 10, "t"));
  rig.reply(410, "");
  CHECK(!rig.transport.last().targets("continue"));
  rig.reply(200, pageOf(named("b"), 20));
  CHECK(rig.told() == "replace b; live");
}

TEST_CASE("a sink that takes pages is told where a list starts over, and when it is whole") {
  Rig rig;
  Client client(rig.executor, rig.transport);
  Sink<model::Namespace> sink;
  sink.page = [&](const auto& page, bool first) { rig.journal.push_back((first ? "first " : "") + page.at(0).name); };
  sink.replace = [&](const auto& rest) { rig.journal.push_back(fmt::format("whole, with {} more", rest.size())); };
  sink.live = [&](bool /*live*/) { rig.journal.emplace_back("live"); };
  const Informer<model::Namespace> informer(client, {}, sink);
  rig.reply(200, pageOf(named("a"), 10, "t"));
  rig.reply(410, "");
  rig.reply(200, pageOf(named("b"), 20, "u"));
  CHECK(rig.told() == "first a; first b");
  rig.reply(200, pageOf(named("c"), 20));
  CHECK(rig.told() == "c; whole, with 0 more; live");
}

TEST_CASE("a stream that ends inside an event resumes after the last whole one") {
  InformerRig rig;
  rig.sync();
  rig.executor.advance(5s);
  rig.stream(eventOf("MODIFIED", named("a", 11)) + eventOf("DELETED", named("b", 12)).substr(0, 30));
  rig.transport.last().end();
  rig.serverIsAt(12);
  CHECK(rig.told() == "put a; stale; cannot watch configmaps: the reply ended inside an event");
  CHECK(rig.watchingFrom(11));
}

TEST_CASE("an event that cannot be read is reported and forces a list; nothing after it is believed") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<html>\n", "malformed event: invalid JSON"},
      {eventOf("RENAMED", named("a")), "type is not a known type of event"},
      {eventOf("ADDED", R"({"metadata":{"name":"x","resourceVersion":"1"},"data":[]})"), "ConfigMap x: data is not"},
      {std::string(kMaxEventBytes + 1, 'x'), "an event is over 16777216 bytes"},
      {eventOf("ERROR", R"({"code":504,"message":"Too large resource version"})"), "Too large resource version"},
  };
  for (const auto& [bytes, cause] : cases) {
    InformerRig rig;
    rig.sync();
    rig.stream(bytes + eventOf("ADDED", named("later")));
    rig.untilNextRequest();
    const std::string told = rig.told();
    CHECK_MESSAGE((told.starts_with("stale; cannot watch") && contains(told, cause) && !contains(told, "later")), told);
    CHECK(rig.listing());
  }
}

TEST_CASE("a list with anything unreadable in it is not delivered") {
  for (const std::string& body : {pageOf(named("a") + R"(,{"metadata":{"name":"b"},"data":3})", 1), named("status"),
                                  std::string(R"({"items":[]})"), pageOf(named("a"), 1).substr(0, 70)}) {
    InformerRig rig;
    rig.reply(200, body);
    rig.untilNextRequest();
    CHECK((rig.journal.size() == 1 && rig.journal[0].starts_with("cannot list configmaps: ") && rig.listing()));
  }
}

TEST_CASE("a page that is too large is asked for again with fewer objects, down to one") {
  InformerRig rig;
  const std::string huge(kMaxObjectBytes + 1, ' ');
  for (const char* limit : {"limit=250&", "limit=62&", "limit=15&", "limit=3&", "limit=1&"}) {
    CHECK(rig.transport.last().targets(limit));
    rig.reply(200, huge);
  }
  CHECK(rig.told() == "cannot list configmaps: the reply is over 16777216 bytes");
}

TEST_CASE("while the server is away, attempts back off to a few seconds, and honour Retry-After") {
  InformerRig rig;
  rig.sync();
  std::vector<model::Duration> waits;
  for (int attempt = 0; attempt < 12; ++attempt) {
    attempt % 2 == 0 ? rig.transport.last().end(HttpEnd::Kind::NotSent, "refused") : rig.reply(503, "starting");
    waits.push_back(rig.untilNextRequest());
  }
  CHECK(rig.listing());
  CHECK((waits[0] <= 200ms && waits[11] >= 2s && waits[11] <= 4s && waits[10] != waits[11]));
  rig.reply(429, "", 9s);
  CHECK(rig.untilNextRequest() >= 9s);
  CHECK(!contains(rig.told(), "live"));
}

TEST_CASE("a server that closes every watch at once is not hammered") {
  InformerRig rig;
  rig.reply(200, pageOf("", 10));
  model::Duration total{};
  for (int attempt = 0; attempt < 8; ++attempt) {
    rig.reply(200, "");
    total += rig.untilNextRequest();
    rig.serverIsAt(10);
  }
  CHECK(total > 8s);
}

TEST_CASE("reading stops while the executor is behind, and goes on when it has caught up") {
  InformerRig rig;
  rig.sync();
  const std::string event = eventOf("MODIFIED", named(std::string(100'000, 'a')));
  std::size_t count = 0;
  for (; !rig.transport.last().paused && count < 100; ++count) rig.transport.last().data(event);
  CHECK(count == 11);
  rig.executor.settle();
  CHECK((!rig.transport.last().paused && rig.journal.size() == count));
}

TEST_CASE("resync believes nothing that was asked for before it") {
  InformerRig rig;
  rig.sync();
  rig.transport.last().data(eventOf("ADDED", named("old")));
  rig.informer->resync();
  rig.transport.last().reply(200, pageOf(named("older"), 20));
  rig.informer->resync();
  rig.reply(200, pageOf(named("new"), 30));
  CHECK(rig.told() == "stale; replace new; live");
}

TEST_CASE("a kind that is not served is an error, unless it is optional") {
  InformerRig required;
  required.reply(404, "");
  CHECK(required.told() == "cannot list configmaps: HTTP 404");

  InformerRig optional(true);
  optional.reply(404, "");
  CHECK(optional.untilNextRequest() == 5min);
  optional.reply(404, "");
  CHECK(optional.told() == "not served; replace; live");
  optional.informer->resync();
  optional.reply(404, "");
  optional.untilNextRequest();
  optional.reply(200, pageOf(named("a"), 1));
  CHECK(optional.told() == "stale; replace; live; replace a");
}

TEST_CASE("an informer may be destroyed from any of its callbacks") {
  for (std::size_t calls = 1; calls <= 6; ++calls) {
    InformerRig rig;
    rig.destroyAfter = calls;
    rig.reply(200, pageOf(named("a"), 10));
    rig.open();
    rig.stream(eventOf("ADDED", named("b")) + eventOf("DELETED", named("a")) + "junk\n");
    rig.executor.advance(1min);
    CHECK((rig.journal.size() == calls && rig.transport.sent.size() == 2 && !rig.transport.last().open));
  }
}

}  // namespace draino::kube
