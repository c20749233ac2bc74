// What a real server does not send on demand. tests/client compares the encodings on a real one.

#include <optional>
#include <protozero/pbf_writer.hpp>

#include "draino/kube/informer.hpp"
#include "draino/kube/watch_decoder.hpp"
#include "rig.hpp"

namespace draino::kube {
namespace {

std::string bytesField(std::uint32_t number, const std::string& content) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_bytes(number, content);
  return encoded;
}

std::string integerField(std::uint32_t number, std::int64_t value) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_int64(number, value);
  return encoded;
}

std::string enveloped(const std::string& kind, const std::string& message) {
  return std::string("k8s\0", 4) + bytesField(1, bytesField(2, kind)) + bytesField(2, message);
}

std::string podMessage(const std::string& name, const std::string& moreMetadata = "") {
  return bytesField(1, bytesField(1, name) + bytesField(6, "7") + moreMetadata) + bytesField(2, bytesField(10, "n1"));
}

std::string podList(const std::string& items) {
  return enveloped("PodList", bytesField(1, bytesField(2, "5")) + items);
}

std::string framed(const std::string& type, const std::string& object) {
  const std::string event = bytesField(1, type) + bytesField(2, bytesField(1, object));
  std::string frame;
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(event.size() >> shift);
  return frame + event;
}

std::string podAdded(const std::string& message) {
  return framed("ADDED", enveloped("Pod", message));
}

WatchEvents watchProtobuf(const std::string& bytes) {
  WatchDecoder decoder(kindOf<model::Pod>());
  decoder.expectProtobuf();
  return decoder.feed(bytes);
}

Listed<std::vector<model::Pod>> listProtobuf(int status, const std::string& body) {
  Rig rig;
  Client client(rig.executor, rig.transport);
  std::optional<Listed<std::vector<model::Pod>>> listed;
  const auto lister = list<model::Pod>(client, {}, [&](auto result) { listed = std::move(result); });
  CHECK(rig.transport.last().request.acceptsProtobuf);
  rig.reply(status, body);
  return listed.value();
}

std::string podsAt(int version, const std::string& items, const std::string& moreMetadata = "") {
  return enveloped("PodList", bytesField(1, bytesField(2, std::to_string(version)) + moreMetadata) + items);
}

/// An informer of so many pods, which has been told that etcd is at version 20.
struct LongListRig : Rig {
  explicit LongListRig(int pods = 10'000) {
    Sink<model::Pod> sink{.replace = [this](const auto& /*none*/) { journal.push_back(fmt::format("{} pods", paged)); },
                          .put = [](const auto& /*pod*/) {},
                          .live = [this](bool live) { journal.emplace_back(live ? "live" : "stale"); },
                          .page = [this](const auto& page, bool first) { paged = (first ? 0 : paged) + page.size(); }};
    informer.emplace(client, InformerOptions{.firstList = ListFrom::CacheIfLong}, std::move(sink));
    answerFirstPage(pods);
  }

  void answerFirstPage(int pods = 10'000) {
    REQUIRE(transport.last().targets("limit=250&"));
    reply(200, podsAt(20, onePod, bytesField(3, "more") + integerField(4, pods - 1)));
  }
  bool asksCache() { return transport.last().targets("?resourceVersion=0&"); }

  const std::string onePod = bytesField(2, podMessage("a"));
  Client client{executor, transport};
  std::optional<Informer<model::Pod>> informer;
  std::size_t paged = 0;
};

}  // namespace

TEST_CASE("a long first list comes from the server's cache, and is handed over while it arrives") {
  LongListRig rig;
  REQUIRE(rig.asksCache());
  std::string items;
  const std::string unread = bytesField(17, std::string(16'000, 'x'));
  for (int each = 0; each < 400; ++each) items += bytesField(2, podMessage(std::to_string(each), unread));
  const std::string body = podsAt(20, items);
  auto& list = rig.transport.last();
  list.head(200);
  for (std::size_t at = 0; at < body.size(); at += 7001) list.data(std::string_view(body).substr(at, 7001));
  rig.executor.settle();
  CHECK((rig.paged > 380 && rig.told().empty()));
  list.end();
  rig.executor.settle();
  CHECK((rig.told() == "400 pods; live" && !rig.informer->mayPredateStart()));

  CHECK(!LongListRig(4'999).asksCache());
  CHECK(!LongListRig(50'001).asksCache());
}

TEST_CASE("a cache that is behind etcd is in doubt until its watch catches up, or a list from etcd replaces it") {
  LongListRig rig;
  rig.reply(200, podsAt(15, rig.onePod));
  CHECK((rig.told() == "1 pods" && rig.informer->mayPredateStart()));
  SUBCASE("the watch") {
    rig.transport.last().head(200);
    for (const int version : {19, 20}) {
      CHECK(rig.informer->mayPredateStart());
      rig.transport.last().data(fmt::format(
          "{{\"type\":\"BOOKMARK\",\"object\":{{\"metadata\":{{\"resourceVersion\":\"{}\"}}}}}}\n", version));
      rig.executor.settle();
    }
  }
  SUBCASE("a list") {
    rig.informer->resync();
    rig.answerFirstPage();
    REQUIRE(rig.transport.last().targets("continue=more"));
    rig.reply(200, podsAt(20, rig.onePod));
    CHECK(rig.told() == "2 pods; live");
  }
  CHECK(!rig.informer->mayPredateStart());
}

TEST_CASE("a cache that is ahead of etcd, or cannot be read, gives way to pages from etcd") {
  LongListRig rig;
  SUBCASE("ahead") {
    rig.reply(200, podsAt(90, rig.onePod));
    rig.reply(200, R"({"metadata":{"resourceVersion":"21"}})");
  }
  SUBCASE("refused") {
    rig.reply(500, "");
  }
  SUBCASE("cut short") {
    rig.reply(200, podsAt(20, rig.onePod).substr(0, 30));
  }
  rig.answerFirstPage();
  REQUIRE(rig.transport.last().targets("continue=more"));
  rig.reply(200, podsAt(20, rig.onePod));
  CHECK((rig.told() == "2 pods; live" && !rig.informer->mayPredateStart()));
}

TEST_CASE("a cache that has moved on with etcd is current") {
  LongListRig rig;
  rig.reply(200, podsAt(25, rig.onePod));
  rig.reply(200, R"({"metadata":{"resourceVersion":"25"}})");
  CHECK((rig.told() == "1 pods; live" && !rig.informer->mayPredateStart()));
}

TEST_CASE("unknown protobuf fields of every wire type are skipped") {
  std::string unknown = bytesField(900, "later") + integerField(901, -1);
  protozero::pbf_writer writer(unknown);
  writer.add_fixed32(902, 1);
  writer.add_fixed64(903, 1);
  const auto plain = listProtobuf(200, podList(bytesField(2, podMessage("a"))));
  const auto newer = listProtobuf(200, podList(bytesField(2, podMessage("a", unknown) + unknown) + unknown) + unknown);
  CHECK((plain.items.at(0).node == "n1" && newer.items == plain.items));
}

TEST_CASE("a pod that names a gang in a newer server's field has no known fit") {
  for (const std::uint32_t number : {42U, 43U}) {
    const std::string pod = bytesField(1, bytesField(1, "a")) + bytesField(2, bytesField(number, bytesField(1, "g")));
    CHECK(contains(listProtobuf(200, podList(bytesField(2, pod))).items.at(0).shape->constraints.unsupported, "gang"));
  }
}

TEST_CASE("a protobuf list that is cut anywhere, or is no list, gives an error and no objects") {
  const std::string whole = podList(bytesField(2, podMessage("a")) + bytesField(2, podMessage("b")));
  CHECK(listProtobuf(200, whole).items.size() == 2);
  for (std::size_t length = 4; length < whole.size(); ++length) {
    const auto listed = listProtobuf(200, whole.substr(0, length));
    CHECK((listed.items.empty() && listed.error == "cannot list pods: protobuf that is cut short"));
  }
  CHECK(contains(listProtobuf(200, enveloped("NodeList", bytesField(1, bytesField(2, "5")))).error, "not a list"));
  CHECK(listProtobuf(403, enveloped("Status", bytesField(3, "no"))).error == "cannot list pods: no (HTTP 403)");
}

TEST_CASE("a long protobuf list takes larger pages only from a server that sends them in small pieces") {
  std::string items;
  const std::string unread = bytesField(17, std::string(16'000, 'x'));
  for (int each = 0; each < 250; ++each) items += bytesField(2, podMessage(std::to_string(each), unread));
  const std::string metadata = bytesField(2, "5") + bytesField(3, "more") + integerField(4, 9750);
  const std::string body = enveloped("PodList", bytesField(1, metadata) + items);
  for (const std::size_t pieceSize : {std::size_t{7001}, body.size()}) {
    Rig rig;
    Client client(rig.executor, rig.transport);
    std::size_t listed = 0;
    const auto lister = list<model::Pod>(
        client, {}, [](const auto& /*all*/) {}, [&](std::size_t count) { listed = count; });
    auto& page = rig.transport.last();
    page.receiver.head({.status = 200, .protobuf = true});
    for (std::size_t at = 0; at < body.size(); at += pieceSize) page.data(std::string_view(body).substr(at, pieceSize));
    page.end();
    rig.executor.settle();
    CHECK(listed == 250);
    CHECK(contains(rig.transport.last().request.target, pieceSize < body.size() ? "limit=1000&" : "limit=196&"));
  }
}

TEST_CASE("protobuf that could be misread is refused") {
  const std::string annotation = bytesField(12, bytesField(1, "keep") + bytesField(2, "true"));
  const auto faultOf = [](const std::string& bytes) { return watchProtobuf(bytes).fault.value().message; };
  CHECK(
      contains(faultOf(podAdded(podMessage("a", annotation + integerField(7, 1) + annotation))), "annotations in two"));
  CHECK(contains(faultOf(podAdded(podMessage("a", integerField(12, 1)))), "field 12 has the wrong type"));
  CHECK(contains(faultOf(framed("ADDED", enveloped("Node", podMessage("a")))), "of another kind"));
  CHECK(contains(faultOf(framed("ADDED", "{}")), "not Kubernetes' protobuf"));
  const auto expired = watchProtobuf(framed("ERROR", enveloped("Status", bytesField(3, "old") + integerField(6, 410))));
  CHECK((expired.fault.value().status == 410 && expired.fault->message == "old (HTTP 410)"));
}

TEST_CASE("bytes that are not UTF-8 become replacement characters, as in JSON") {
  const auto events =
      watchProtobuf(podAdded(podMessage("a", bytesField(12, bytesField(1, "k") + bytesField(2, "\xfe")))));
  CHECK(BatchOf<model::Pod>::items(*events.objects).at(0).annotations.has("k", "\ufffd"));
}

TEST_CASE("a cut or oversized frame ends the watch with its cause, after all the events before it") {
  const std::string first = podAdded(podMessage("a"));
  const std::string second = podAdded(podMessage("b"));
  const auto oversized = std::pair(std::string("\x01\x00\x00\x01", 4), "an event is over 16777216 bytes");
  const auto cut = std::pair(second.substr(0, second.size() - 1), "the reply ended inside an event");
  for (const auto& [rest, cause] : {oversized, cut}) {
    Rig rig;
    Client client(rig.executor, rig.transport);
    const auto note = [&](const std::string& text) { rig.journal.push_back(text); };
    const Informer<model::Pod> informer(client, {},
                                        {.replace = [](const auto& /*none*/) {},
                                         .put = [&](const model::Pod& pod) { note("put " + pod.name); },
                                         .remove = [&](const model::Pod& pod) { note("remove " + pod.name); },
                                         .live = [&](bool live) { note(live ? "live" : "stale"); },
                                         .failed = note});
    rig.reply(200, podList(""));
    auto& watch = rig.transport.last();
    CHECK(watch.request.acceptsProtobuf);
    watch.receiver.head({.status = 200, .protobuf = true});
    for (const char& byte : first + rest) watch.data({&byte, 1});
    watch.end();
    rig.executor.settle();
    CHECK(rig.told() == fmt::format("live; put a; stale; cannot watch pods: {}", cause));
    // It lists again, or checks the version and watches on from the last whole event.
    rig.untilNextRequest();
    CHECK(contains(rig.transport.last().request.target, "limit="));
  }
}

}  // namespace draino::kube
