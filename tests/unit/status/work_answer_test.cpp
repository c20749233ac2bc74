#include <doctest/doctest.h>
#include <fmt/format.h>

#include "draino/drain/tenant.hpp"
#include "draino/status/question.hpp"

namespace draino::status {
namespace {

using plan::Question;

/// The namespace `team` has a paused roll on its nodes. A neighbour's node follows each tenth of them.
class RollingTenant {
 public:
  RollingTenant(std::size_t count, const std::string& osImage) {
    std::vector<model::Node> nodes;
    for (std::size_t index = 0; index < count; ++index) {
      model::Node node{.name = fmt::format("n{:04}", index)};
      node.uid = node.name;
      node.info.osImage = osImage;
      node.labels.set("pool", "a");
      nodes.push_back(node);
      node.uid = node.name += "-neighbour";
      node.labels.set("pool", "b");
      if (index % 10 == 0) nodes.push_back(node);
    }
    engine_->replace(std::move(nodes));
    engine_->put(
        model::Namespace{"team", model::Labels({{std::string("draino/allowed-nodes"), std::string("pool=a")}})});
    model::ConfigMap configMap{.ns = "team"};
    configMap.data.set("config.yaml", "{nodeSelector: '*', roll: r1}");
    engine_->setPolicies("team", drain::readTenant(configMap, std::nullopt, settings_).policies, false);
    engine_->setRollControl("team", model::RollControl{{{"team/default", "r1", true}}});
    engine_->beginRollsAtOnce();
    engine_->takeOver({});
    engine_->handoverSaved(engine_->reconcile(true).handover.value());
    engine_->reconcile(false);
  }

  /// The text of the answer, if the service has time for so many nodes.
  std::string ask(const Question& question, std::size_t steps = 100'000) const {
    plan::Answerer answerer(*engine_, settings_, "team", *decodeQuestion(encode(question)));
    while (steps > 0 && answerer.advance()) --steps;
    return encode(answerer.finish());
  }

  std::vector<std::string> readReport(std::size_t steps) const {
    std::vector<std::string> names;
    Question question{.id = "q", .command = Question::Command::Turns};
    for (bool more = true; more;) {
      const std::string text = ask(question, steps);
      CHECK(text.size() <= std::size_t{48} * 1024);
      CHECK(text.find("neighbour") == std::string::npos);
      const plan::Answer page = *decodeAnswer(text);
      for (const drain::TurnReport& turn : page.turns) names.push_back(turn.node);
      more = page.partial;
      REQUIRE((!more || page.continueAfter > question.after));
      question.after = page.continueAfter;
    }
    return names;
  }

 private:
  policy::Settings settings_;
  std::unique_ptr<drain::Engine> engine_ = drain::Engine::create(settings_, {}, {});
};

void checkPages(std::size_t count, const std::string& osImage, std::size_t steps) {
  const std::vector<std::string> names = RollingTenant(count, osImage).readReport(steps);
  CHECK(names.size() == count);
  CHECK(std::ranges::adjacent_find(names, std::greater_equal()) == names.end());
}

TEST_CASE("a tenant's report comes in pages that hold each of its nodes once, and no other") {
  checkPages(5000, "Debian GNU/Linux 12 (bookworm)", 100'000);
  checkPages(100, std::string(10'000, '\x1b'), 100'000);
  checkPages(30, "", 2);
}

TEST_CASE("a question about planned work reaches no other namespace") {
  const RollingTenant tenant(3, "");
  for (const char* name : {"../other/default", "platform", "other/default", "\x1b[2J"}) {
    const std::string text = tenant.ask({.id = "q", .command = Question::Command::Roll, .policy = name});
    CHECK(decodeAnswer(text)->refusal.starts_with("team has no policy"));
    CHECK(text.find("\\u001b") == std::string::npos);
  }
  const auto after = [&](const char* node) {
    return tenant.ask({.id = "q", .command = Question::Command::Turns, .after = node});
  };
  CHECK(after("n0000-neighbour") == after("n0000-nobody"));
  CHECK_FALSE(decodeQuestion(encode(Question{.id = "q", .after = std::string(301, 'n')})));
}

}  // namespace
}  // namespace draino::status
