#include "scene.hpp"

namespace draino::capacity::test {
namespace {

const std::string kWeb = "'app':'web'";
const std::string kEverywhere = "'namespaceSelector':{}";

std::string sidecars(int count, const std::string& requests) {
  return "'initContainers':[" +
         many(count, "{'name':'s#','restartPolicy':'Always','resources':{'requests':{" + requests + "}}}") + "]";
}

std::string annotated(const std::string& annotations) {
  return "'annotations':{" + annotations + "}";
}

}  // namespace

TEST_CASE("a pod that is too large is kept in outline: protected, counted, and of unknown fit") {
  const std::vector<std::string> specs{
      sidecars(3000, "'a.io/r#':1"),
      avoidingWeb(2000),
      "'tolerations':[" + many(5000, "{'key':'k#'}") + "]",
      "'nodeSelector':{" + many(5000, "'k#':'v'") + "}",
      "'volumes':[" + many(5000, "{'persistentVolumeClaim':{'claimName':'c#'}}") + "]",
      "'resourceClaims':[" + many(5000, "{'resourceClaimName':'c#'}") + "]",
      "'topologySpreadConstraints':[" + many(5000, "{'topologyKey':'k#','whenUnsatisfiable':'DoNotSchedule'}") + "]",
  };
  for (const std::string& spec : specs) {
    INFO(spec.substr(0, 40));
    Scene scene;
    scene.node("n1");
    scene.pod("a", "bad", {.cpu = "2", .spec = spec, .labels = kWeb, .metadata = annotated("'keep':'yes'")});
    const model::Pod& pod = *scene.request.pods.at(0);
    CHECK((pod.shape->outline && pod.shape->unreadable.empty()));
    CHECK((pod.labels->has("app", "web") && pod.annotations.has("keep", "yes") && pod.shape->requests.cpu == 2000));
    CHECK(scene.outcome() == "unknown");
  }
}

TEST_CASE("a pod far larger than real ones is still kept in full") {
  const PodPtr pod = makePod("a", "bad",
                             {.spec = sidecars(100, "'cpu':'1m','a.io/gpu':1") + "," + avoidingWeb(30) +
                                      ",'tolerations':[" + many(100, "{'key':'k#'}") + "]",
                              .labels = many(200, "'example.com/label-#':'value'"),
                              .metadata = annotated(many(200, "'example.com/note-#':'value'"))});
  CHECK(!pod->shape->outline);
  CHECK((pod->shape->requests.get("a.io/gpu") == 100 && pod->labels->size() == 200 &&
         pod->annotations.kept()->size() == 200));
}

TEST_CASE("a long annotation is kept short, and still matches its value") {
  const std::string value(200'000, 'x');
  const PodPtr pod = makePod("a", "bad", {.metadata = annotated("'long':'" + value + "','keep':'yes'")});
  CHECK(!pod->shape->outline);
  CHECK(pod->annotations.kept()->find("long")->size() < 100);
  CHECK(pod->annotations.has("long", value));
  CHECK(!pod->annotations.has("long", value + "y"));
}

TEST_CASE("a pod is unreadable if what may protect it cannot be kept or read") {
  const std::vector<std::pair<PodSketch, std::string>> cases{
      {{.labels = many(5000, "'k#':'v'")}, "its labels are too large to keep"},
      {{.metadata = annotated(many(5000, "'k#':'v'"))}, "its annotations are too large to keep"},
      {{.spec = "'volumes':[" + many(5000, "{'name':'v#','emptyDir':{}}") + "]"},
       "its emptyDir volumes are too many to keep"},
      {{.labels = "'app':7"}, "app is not a string"},
      {{.spec = "'priority':'high'"}, "priority is not an integer"},
      {{.spec = "'affinity':[]"}, "affinity is not an object"},
      {{.status = "'conditions':{}"}, "conditions is not a list"},
  };
  for (const auto& [sketch, cause] : cases) {
    const PodPtr pod = makePod("a", "n1", sketch);
    CHECK(pod->shape->unreadable == cause);
    CHECK((pod->shape->outline && pod->node == "n1" && pod->ns() == "shop" && !pod->finished()));
  }
}

TEST_CASE("many namespaces of large pods share one allowance, and leave another namespace its own") {
  const auto large = [](int number, const std::string& ns) {
    const std::string selector = fmt::format("'nodeSelector':{{'k{}':'{}'}}", number, std::string(60'000, 'x'));
    return makePod("a", "n1", {.spec = selector, .ns = ns});
  };
  std::vector<PodPtr> pods;
  pods.reserve(340);
  for (int number = 0; number < 340; ++number) pods.push_back(large(number, fmt::format("noisy-{}", number % 20)));
  CHECK(!pods.front()->shape->outline);
  CHECK(pods.back()->shape->outline);
  CHECK(large(0, "noisy-0")->shape == pods.front()->shape);
  CHECK(!large(0, "shop")->shape->outline);
  CHECK(!makePod("plain", "n1", {.spec = avoidingWeb(), .ns = "noisy-0"})->shape->outline);
  pods.clear();
  CHECK(!large(339, "noisy-19")->shape->outline);
}

TEST_CASE("a budget that is too large or cannot be read is kept in outline") {
  for (const std::string& selector : {"{'matchLabels':{" + many(5000, "'k#':'v'") + "}}", std::string("7")}) {
    const auto budget =
        decoded<model::Pdb>("'metadata':{'namespace':'shop','name':'b'},'spec':{'selector':" + selector + "}");
    CHECK((budget.outline && !budget.selector && budget.ns == "shop" && budget.name == "b"));
  }
}

TEST_CASE_FIXTURE(Scene, "a namespace with too many labels leaves only the selectors that need them unknown") {
  node("n1");
  cluster.put(decoded<model::Namespace>("'metadata':{'name':'shop'}"));
  cluster.put(decoded<model::Namespace>("'metadata':{'name':'noisy','labels':{" + many(5000, "'k#':'v'") + "}}"));
  pod("other", "n1", {.labels = kWeb, .ns = "noisy"});
  pod("a", "bad", {.spec = avoidingWeb(1, "'namespaceSelector':{'matchLabels':{'k1':'v'}}")});
  pod("b", "bad");
  CHECK(outcome() == "unknown n1");
}

TEST_CASE_FIXTURE(Scene, "a stranger's outline takes its room, and its node is chosen last, but it holds no drain") {
  node("n1", {.cpu = "8"});
  pod("big", "n1", {.spec = avoidingWeb(2000, kEverywhere), .ns = "noisy"});
  pod("a", "bad", {.cpu = "2", .labels = kWeb});
  CHECK(outcome() == "n1");
  node("n2");
  CHECK(outcome() == "n2");
  pod("b", "bad", {.cpu = "8"});
  CHECK(outcome() == "n2 no");
}

TEST_CASE_FIXTURE(Scene, "what an outline leaves out puts in doubt the pods that it could hinder") {
  node("n1");
  const std::string port = "'ports':[{'hostPort':80}]";
  std::string withAnotherNode = "n2";
  SUBCASE("anti-affinity, in its own namespace") {
    withAnotherNode = "unknown";
    pod("big", "n1", {.spec = avoidingWeb(2000)});
    pod("a", "bad");
  }
  SUBCASE("host ports") {
    pod("big", "n1", {.container = "'ports':[" + many(5000, "{'hostPort':1#}") + "]", .ns = "noisy"});
    pod("a", "bad", {.container = port});
  }
  SUBCASE("requests that cannot be read") {
    pod("odd", "n1", {.cpu = "plenty", .ns = "noisy"});
    pod("a", "bad");
  }
  CHECK(outcome() == "unknown");
  node("n2");
  CHECK(outcome() == withAnotherNode);
}

TEST_CASE_FIXTURE(Scene, "a flood of anti-affinity across namespaces is set aside, and a modest one still counts") {
  for (const char* name : {"n1", "n2"}) node(name);
  pod("modest", "n1", {.spec = avoidingWeb(1, kEverywhere), .ns = "quiet"});
  for (int number = 0; number < 100; ++number) {
    pod(fmt::format("p{}", number), "n2",
        {.cpu = "0", .spec = fmt::format("'priority':{},", number) + avoidingWeb(100, kEverywhere), .ns = "noisy"});
  }
  pod("a", "bad", {.labels = kWeb});
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(Scene, "a placement that takes too much work stops, and leaves the rest unknown") {
  node("n1", {.cpu = "1000"});
  for (int number = 0; number < 300; ++number) {
    pod(fmt::format("p{}", number), "elsewhere", {.labels = fmt::format("'n':'{}'", number)});
  }
  for (int number = 0; number < 100; ++number) pod(fmt::format("a{:02}", number), "bad", {.spec = avoidingWeb(120)});
  CHECK(place().pods.front().destination == "n1");
  CHECK(reason(99) == "shop/a99 may not fit: cannot evaluate this many constraints in one placement");
}

TEST_CASE_FIXTURE(Scene, "resources that a node does not offer are not added up on it") {
  node("n1", {.allocatable = "'a.io/gpu':2"});
  pod("other", "n1", {.requests = "'a.io/gpu':1,'a.io/made-up':1"});
  pod("a", "bad");
  const model::Resources before = place().destinations.at(0).before;
  CHECK((before.extended.size() == 1 && before.get("a.io/gpu") == 1));
}

}  // namespace draino::capacity::test
