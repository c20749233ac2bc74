#include "draino/kube/stand_in.hpp"
#include "informer_rig.hpp"

namespace draino::kube {
namespace {

void expireEveryToken(InformerRig& rig) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    REQUIRE(rig.listing());
    rig.reply(200, pageOf(named("early"), 10, "t"));
    rig.reply(410, "");
  }
  REQUIRE(!rig.transport.last().targets("limit="));
}

std::string paddedObject(std::string_view name, std::size_t bytes) {
  return fmt::format(R"({{"metadata":{{"name":"{}"}},"padding":"{}"}})", name, std::string(bytes, 'x'));
}

template <class T>
T standInFor(std::string_view rest, const Kind<T>& kind) {
  Rig rig;
  Client client(rig.executor, rig.transport);
  std::vector<T> items;
  const auto lister = list<T>(
      client, {}, [&](Listed<std::vector<T>> listed) { items = std::move(listed.items); }, {}, kind);
  rig.reply(200, pageOf(fmt::format(R"({{"metadata":{{"name":"odd","resourceVersion":"7"{}}})", rest), 10));
  REQUIRE(items.size() == 1);
  return items.front();
}

template <class T>
T standInFor(std::string_view rest) {
  return standInFor(rest, withStandIns<T>());
}

}  // namespace

TEST_CASE("a list whose continue token keeps expiring is read whole, however the reply is cut into pieces") {
  const std::string tricky = R"({"metadata":{"name":"b"},"items":[{}],"data":{"k":"} ] \" \\"}})";
  InformerRig rig;
  expireEveryToken(rig);
  rig.open();
  for (const char byte : pageOf(named("a") + " ,\n" + tricky, 30)) rig.stream({&byte, 1});
  rig.transport.last().end();
  rig.executor.settle();
  CHECK((rig.told() == "replace a b; live" && rig.watchingFrom(30)));
}

TEST_CASE("a whole list that is cut short, refused or unreadable is not delivered") {
  const std::string whole = pageOf(named("a") + ',' + named("b"), 30);
  const std::vector<std::pair<int, std::string>> replies{{200, whole.substr(0, whole.size() - 2)},
                                                         {200, pageOf(named("a") + ",3", 30)},
                                                         {200, pageOf(R"({"metadata":{}})", 30)},
                                                         {200, named("status")},
                                                         {500, whole}};
  for (const auto& [status, body] : replies) {
    InformerRig rig;
    expireEveryToken(rig);
    rig.reply(status, body);
    CHECK((rig.journal.size() == 1 && rig.journal[0].starts_with("cannot list configmaps: ")));
  }
}

TEST_CASE("pages shrink for large objects, and grow again behind them") {
  InformerRig rig;
  for (int refused = 0; refused < 4; ++refused) rig.reply(200, std::string(kMaxPageBytes + 1, ' '));
  rig.reply(200, pageOf(paddedObject("large", kMaxPageBytes), 10, "t"));
  for (const int limit : {1, 2, 4, 8, 16, 32, 64, 128, 250, 250}) {
    CHECK(rig.transport.last().targets(fmt::format("limit={}&", limit)));
    rig.reply(200, pageOf(named("small"), 10, std::to_string(rig.transport.sent.size())));
  }
  CHECK(rig.told().empty());
}

TEST_CASE("a list whose page is cut or times out is tried again with smaller pages") {
  InformerRig rig;
  rig.transport.last().end(HttpEnd::Kind::Cut, "a chunk is too large");
  rig.untilNextRequest();
  CHECK(rig.transport.last().targets("limit=62&"));
  rig.reply(504, "");
  rig.untilNextRequest();
  CHECK(rig.transport.last().targets("limit=15&"));
  rig.reply(200, pageOf("", 10));
  rig.informer->resync();
  CHECK(rig.transport.last().targets("limit=250&"));
}

TEST_CASE("an object that cannot be read is named and gets a stand-in, and the list and the watch go on") {
  const std::string odd = R"({"metadata":{"name":"odd","resourceVersion":"11"},"data":3})";
  InformerRig rig(false, withStandIns<model::ConfigMap>());
  rig.reply(200, pageOf(odd + ',' + named("a"), 10));
  std::string told = rig.told();
  CHECK((told.starts_with("stand-in for ConfigMap odd: data is not") && told.ends_with("; replace odd a; live")));
  rig.open();
  rig.stream(eventOf("MODIFIED", odd) + eventOf("ADDED", named("b", 12)));
  told = rig.told();
  CHECK((told.starts_with("stand-in for ConfigMap odd") && told.ends_with("; put odd; put b")));
}

TEST_CASE("each stand-in errs towards doing nothing") {
  const auto node = standInFor<model::Node>(R"(,"labels":{"pool":"a"}},"spec":3)");
  CHECK((node.ignored && node.unschedulable && !node.ready() && node.labels.has("pool", "a")));
  const auto ns = standInFor<model::Namespace>(R"(,"labels":3,"annotations":{"draino/allowed-nodes":"*"}})");
  CHECK((ns.annotations.has("draino/paused", "true") && ns.annotations.has("draino/allowed-nodes", "*")));
  const auto configMap = standInFor<model::ConfigMap>(R"(,"annotations":{"draino/last-accepted":"x"}},"data":3)");
  CHECK((configMap.data.empty() && configMap.annotations.has("draino/last-accepted", "x")));
  const auto budget = standInFor<model::Pdb>(R"(},"spec":3,"status":{"disruptionsAllowed":5})", kindOf<model::Pdb>());
  CHECK((budget.outline && budget.disruptionsAllowed == 0));
  CHECK(standInFor<model::Heartbeat>(R"(},"spec":3)").renewTime == "7");
}

}  // namespace draino::kube
