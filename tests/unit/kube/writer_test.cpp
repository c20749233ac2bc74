#include "draino/kube/writer.hpp"

#include <optional>

#include "rig.hpp"

namespace draino::kube {
namespace {

using Result = model::Outcome::Kind;

struct WriterRig : Rig {
  Writer::Done keep() {
    return [this](model::Outcome outcome) { outcomes.push_back(std::move(outcome)); };
  }
  void evict() { writer->evict({"shop", "web-0", "u1", 30s}, keep()); }

  bool leading = true;
  Client client{executor, transport, {.maxInFlight = 1}};
  std::optional<Writer> writer{std::in_place, client, WriterOptions{.mayWrite = [this] { return leading; }}};
  std::vector<model::Outcome> outcomes;
};

}  // namespace

TEST_CASE("an eviction's outcome says whether it may have been applied") {
  const std::vector<std::pair<std::function<void(Sent&)>, Result>> cases{
      {[](Sent& sent) { sent.reply(429, R"({"details":{"retryAfterSeconds":1}})"); }, Result::Refused},
      {[](Sent& sent) { sent.reply(302, ""); }, Result::Refused},
      {[](Sent& sent) { sent.end(HttpEnd::Kind::NotSent); }, Result::Refused},
      {[](Sent& sent) { sent.reply(500, R"({"message":"etcd is unwell"})"); }, Result::Unknown},
      {[](Sent& sent) { sent.end(HttpEnd::Kind::Cut); }, Result::Unknown},
      {[](Sent& sent) { sent.head(201); }, Result::Unknown},
  };
  for (const auto& [answer, expected] : cases) {
    WriterRig rig;
    rig.evict();
    answer(rig.transport.last());
    rig.executor.advance(1min);
    CHECK(rig.outcomes.at(0).kind == expected);
    CHECK(rig.transport.sent.size() == 1);
  }
}

TEST_CASE("a refusal of an eviction carries the server's words, and a webhook's poses as no other") {
  struct Case {
    int status;
    std::string message;
    std::string rest;
    Result expected;
  };
  const std::string denial = "admission webhook a denied the request: ";
  for (const Case& each : std::vector<Case>{
           {403, "namespace shop is being terminated", "", Result::Refused},
           {429, "too many requests", "", Result::Refused},
           {500, "failed calling webhook", "", Result::Unknown},
           {403, denial + "no", "", Result::Refused},
           {404, denial + "no", "", Result::Refused},
           {409, denial + "no", "", Result::Refused},
           {429, denial + "no", R"(,"details":{"causes":[{"reason":"DisruptionBudget"}]})", Result::Refused},
           {500, denial + "more than one PodDisruptionBudget", "", Result::Refused},
           {404, denial + std::string(17 << 20, 'x'), "", Result::Refused},
       }) {
    WriterRig rig;
    rig.evict();
    rig.reply(each.status, fmt::format(R"({{"kind":"Status","message":"{}"{}}})", each.message, each.rest));
    const model::Outcome& outcome = rig.outcomes.at(0);
    CHECK_MESSAGE(outcome.kind == each.expected, outcome.message);
    CHECK(outcome.message.starts_with("cannot create pods/eviction: " + each.message.substr(0, 100)));
    CHECK(outcome.message.size() < 600);
  }
}

TEST_CASE("a queued write is not sent once leadership is lost, or the writer is gone") {
  WriterRig rig;
  for (const char* node : {"n1", "n2"}) rig.writer->patchNode({.node = node, .resourceVersion = "1"}, rig.keep());
  SUBCASE("leadership") {
    rig.leading = false;
  }
  SUBCASE("writer") {
    rig.writer.reset();
  }
  rig.reply(201, "");
  CHECK(rig.transport.sent.size() == 1);
  CHECK((rig.writer ? rig.outcomes.at(1).kind == Result::Withdrawn : rig.outcomes.empty()));
}

TEST_CASE("a node is never patched without a precondition") {
  WriterRig rig;
  rig.writer->patchNode({.node = "n1", .unschedulable = true}, rig.keep());
  rig.executor.settle();
  CHECK((rig.transport.sent.empty() && rig.outcomes.at(0).kind == Result::Refused));
}

TEST_CASE("a patch whose reply cannot be read has an unknown outcome") {
  WriterRig rig;
  rig.writer->patchNode({.node = "n1", .resourceVersion = "1"}, rig.keep());
  rig.reply(200, "<html>");
  CHECK(rig.outcomes.at(0).kind == Result::Unknown);
}

TEST_CASE("equal events get different names, and one that arrived twice counts as done") {
  WriterRig rig;
  for (int count = 0; count < 2; ++count) rig.writer->recordEvent({{.name = "n1"}, "Cordon", "why"}, rig.keep());
  CHECK(rig.transport.sent.at(0).request.body != rig.transport.sent.at(1).request.body);
  rig.reply(409, "");
  CHECK(rig.outcomes.at(0).kind == Result::Done);
}

}  // namespace draino::kube
