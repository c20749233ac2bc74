#include <chrono>

#include "scene.hpp"

namespace draino::capacity::test {
namespace {

using namespace std::chrono_literals;

/// The pod `a` fits only if no pending pod takes the room on `n1`.
struct WithPending : Scene {
  model::Moment now{.wall = *model::parseTimestamp("2030-01-01T00:00:00Z")};

  WithPending() {
    node("n1");
    pod("a", "bad");
  }

  RoomChange pass(model::Duration time) {
    now = now + time;
    return cluster.setTime(now);
  }

  PodPtr filler(const std::string& name, const std::string& ns, const std::string& spec = "",
                const std::string& status = "") {
    const std::string created = "'creationTimestamp':'" + model::formatTimestamp(now.wall) + "'";
    PodPtr made = makePod(name, "", {.cpu = "4", .spec = spec, .metadata = created, .status = status, .ns = ns});
    cluster.put(made);
    pass(0s);
    return made;
  }
};

const std::string kNobody = "'schedulerName':'nobody'";

}  // namespace

TEST_CASE_FIXTURE(WithPending, "a pending pod reserves room for a minute, however it changes") {
  for (const std::string& spec : {kNobody, std::string()}) {
    const PodPtr waiting = filler("f" + std::to_string(spec.size()), "noisy", spec);
    CHECK(cluster.nextExpiry() == now.steady + 60s);
    CHECK(pass(59s) == RoomChange::None);
    CHECK(outcome() == "no");
    CHECK(pass(1s) == RoomChange::MoreRoom);
    CHECK(outcome() == "n1");
    pass(1h);
    CHECK(cluster.put(waiting) == RoomChange::None);
    CHECK(outcome() == "n1");
    CHECK(!cluster.nextExpiry());
  }
}

TEST_CASE_FIXTURE(WithPending,
                  "pending pods that are made anew for ever, in any namespaces, reserve room half the time") {
  std::string outcomes;
  for (int round = 0; round < 8; ++round) {
    const PodPtr waiting = filler(fmt::format("f{}", round), fmt::format("noisy-{}", round), kNobody);
    outcomes += outcome() + " ";
    pass(30s);
    cluster.remove(*waiting);
  }
  CHECK(outcomes == "no no n1 n1 no no n1 n1 ");
}

TEST_CASE_FIXTURE(WithPending, "a namespace whose pods the scheduler answers keeps reserving room") {
  for (int round = 0; round < 4; ++round) {
    const std::string name = fmt::format("f{}", round);
    filler(name, "busy");
    CHECK(outcome() == "no");
    pass(30s);
    pod(name, "elsewhere", {.ns = "busy"});
  }
}

TEST_CASE_FIXTURE(WithPending, "a pod that has long waited for another scheduler reserves nothing when first seen") {
  pod("old", "", {.cpu = "4", .spec = kNobody, .metadata = "'creationTimestamp':'2029-12-31T00:00:00Z'"});
  pass(0s);
  CHECK(outcome() == "n1");
}

TEST_CASE_FIXTURE(WithPending, "a nominated pod reserves for ten minutes, and a replacement until it is answered") {
  filler("nominated", "noisy", "", "'nominatedNodeName':'n1'");
  pass(9min);
  CHECK(outcome() == "no");
  pass(1min);
  CHECK(outcome() == "n1");
  cluster.expect(*filler("replacement", "shop"));
  pass(1h);
  CHECK(outcome() == "no");
}

TEST_CASE_FIXTURE(WithPending, "only so many pending pods reserve room, and no namespace crowds out another") {
  node("n1", {.cpu = "10000", .allocatable = "'pods':10000"});
  const auto flood = [&](const std::string& ns) {
    for (int number = 0; number < 300; ++number) pod(fmt::format("{}-{}", ns, number), "", {.ns = ns});
  };
  const auto reserved = [&] { return place().destinations.at(0).before; };
  flood("one");
  CHECK(reserved().pods == 250);
  flood("two");
  flood("three");
  pod("honest", "", {.cpu = "1000", .ns = "zoo"});
  CHECK(reserved().pods == 500);
  CHECK(reserved().cpu == 1'499'000);
}

TEST_CASE_FIXTURE(Scene, "a pod's pin is known without a placement, and is in doubt while its claims cannot be read") {
  node("n1");
  const std::string byName =
      "{'nodeSelectorTerms':[{'matchFields':[{'key':'metadata.name','operator':'In','values':['bad']}]}]}";
  const std::string required = "'affinity':{'nodeAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':";
  for (const std::string& spec : {std::string("'nodeSelector':{'kubernetes.io/hostname':'bad'}"),
                                  required + onlyOn("bad") + "}}", required + byName + "}}"}) {
    CHECK((cluster.pinOf(*makePod("a", "bad", {.spec = spec})).value().cause == Shortfall::Cause::Pinned));
  }
  const PodPtr withClaim = makePod("b", "bad", {.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'data'}}]"});
  CHECK(!cluster.pinOf(*withClaim));
  cluster.markUnavailable(model::SupportingKind::VolumeClaim);
  CHECK((cluster.pinOf(*withClaim).value().cause == Shortfall::Cause::MissingKind));
  CHECK(!cluster.pinOf(*makePod("c", "bad")));
}

}  // namespace draino::capacity::test
