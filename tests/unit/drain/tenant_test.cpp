#include "draino/drain/tenant.hpp"

#include <doctest/doctest.h>

namespace draino::drain {
namespace {

TEST_CASE("a last accepted text that is now refused leaves every pod of its namespace protected") {
  const std::string text = "{nodeSelector: '*', conditions: Bad, protectedPods: {nameRegex: '(.?){500}[A-Z]'}}";
  const model::ConfigMap stored{
      .ns = "team", .annotations = {{"draino/last-accepted", text}}, .data = {{"config.yaml", text}}};
  const TenantConfig config = readTenant(stored, std::nullopt, {});
  const auto podIn = [](const std::string& ns) {
    return model::Pod{.shape = model::Shared(model::PodShape{.ns = ns}),
                      .labels = model::Shared(model::Labels()),
                      .annotations = model::Shared(model::Labels())};
  };

  CHECK_FALSE(config.errors.empty());
  CHECK(config.acceptedText == text);
  REQUIRE(config.policies.size() == 1);
  CHECK(config.policies[0].protects(podIn("team")));
  CHECK_FALSE(config.policies[0].protects(podIn("other")));
  CHECK_FALSE(config.policies[0].hasTrigger());
  CHECK_FALSE(config.policies[0].selects({}));
}

}  // namespace
}  // namespace draino::drain
