#include "draino/status/problems.hpp"

#include <doctest/doctest.h>

#include "draino/status/build.hpp"
#include "draino/status/stored.hpp"

namespace draino::status {

TEST_CASE("a tenant's blocked drain stays its problem while it is tried again") {
  const auto problemsWhileDraining = [](bool retrying) {
    const drain::NodeReport node{.name = "n1", .state = model::NodeState::Draining, .retrying = retrying};
    drain::TenantReport report{.policies = {{.id = "team/default", .name = "default", .nodes = {node}}}};
    report.pods.push_back({"db-0", "n1", drain::PodAction::Evict, "no", true, {drain::Obstacle::Kind::Budget, "db"}});
    const std::string stored = encode(buildForTenant("team", {}, report), {"kube-system", "draino"});
    return problemsOf(buildFromStored(decode({.ns = "team", .annotations = {{"draino/status", stored}}}).value(), {}));
  };
  CHECK(problemsWhileDraining(false).empty());
  CHECK(problemsWhileDraining(true).at(0).command == "kubectl -n team edit poddisruptionbudget db");
}

}  // namespace draino::status
