#include "draino/policy/grant.hpp"

#include "draino/model/control_plane.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

Grant grantOf(const std::string& annotation, const Settings& settings = {}) {
  return resolveGrant({"team", {{"draino/allowed-nodes", annotation}}}, settings);
}

}  // namespace

TEST_CASE("a namespace without a grant gets no node, and the command that grants some") {
  const Grant grant = resolveGrant({"team", {}}, {});
  CHECK_FALSE(grant.allows({}));
  checkContains(grant.problem, "kubectl annotate namespace team --overwrite draino/allowed-nodes=");
}

TEST_CASE("the annotation replaces the default grant, even when it is empty or broken") {
  const Settings settings{.defaultAllowedNodes = "tenant={namespace}"};
  const model::Labels own{{"tenant", "team"}};
  CHECK(resolveGrant({"team", {}}, settings).allows(own));
  CHECK_FALSE(resolveGrant({"other", {}}, settings).allows(own));
  CHECK(grantOf("pool=a", settings).allows({{"pool", "a"}}));
  for (const char* annotation : {"pool=a", "", " ", "tenant in (", "!draino/state"}) {
    CHECK_FALSE(grantOf(annotation, settings).allows(own));
  }
  checkContains(grantOf("").problem, "grants nothing: the selector is empty");
}

TEST_CASE("--max-allowed-nodes bounds every grant") {
  const Grant grant = grantOf("*", {.maxAllowedNodes = "tenant={namespace}"});
  CHECK(grant.allows({{"tenant", "team"}}));
  CHECK_FALSE(grant.allows({{"tenant", "other"}}));
  CHECK_FALSE(grantOf("*", {.maxAllowedNodes = "("}).allows({}));
}

TEST_CASE("control-plane nodes are granted only when asked for") {
  const std::string role = "node-role.kubernetes.io/control-plane";
  const model::Labels node{{role, ""}, {"pool", "a"}};
  for (const std::string& annotation : {std::string("*"), std::string("pool=a"), role + "!=true"}) {
    CHECK_FALSE(grantOf(annotation).allows(node));
  }
  CHECK(grantOf(role).allows(node));
  CHECK(grantOf(role + "=").allows(node));
  CHECK_FALSE(grantOf(role, {.maxAllowedNodes = "!" + role}).allows(node));
}

TEST_CASE("a grant of everything leaves out the control plane of every common distribution") {
  const std::string master = "node-role.kubernetes.io/master";
  CHECK_FALSE(grantOf("*").allows({{master, ""}}));
  for (const auto& [key, value] : model::kControlPlaneLabels) {
    const model::Labels node{{std::string(key), std::string(value)}};
    CHECK_FALSE(grantOf("*").allows(node));
    CHECK(grantOf(std::string(key) + "=" + std::string(value)).allows(node));
  }
  CHECK(grantOf("*").allows({{"kubernetes.io/role", "node"}}));
  CHECK_FALSE(grantOf("kubernetes.io/role").allows({{"kubernetes.io/role", "master"}}));
  const model::Labels both{{master, ""}, {"node-role.kubernetes.io/control-plane", ""}};
  CHECK(grantOf("node-role.kubernetes.io/control-plane").allows(both));
  CHECK_FALSE(grantOf(master).allows(both));
}

}  // namespace draino::policy::testing
