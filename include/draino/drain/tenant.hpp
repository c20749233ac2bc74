// From a tenant's ConfigMap to the policies that are in force.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/objects.hpp"
#include "draino/policy/parse.hpp"
#include "draino/policy/settings.hpp"

namespace draino::drain {

/// What a ConfigMap amounts to, given that a bad edit changes nothing.
struct TenantConfig {
  /// In force: those of the present text if it has no errors, else those of the last accepted text. If that has
  /// errors too, one that only protects the namespace's pods.
  std::vector<policy::Policy> policies;
  /// The text that `policies` come from, if any.
  std::optional<std::string> acceptedText;
  /// About the present text.
  std::vector<policy::Diagnostic> errors;
  std::vector<policy::Diagnostic> warnings;
  /// In force, like `policies`.
  policy::Workloads workloads;

  bool lacksTrigger() const { return std::ranges::count(errors, policy::kNoTrigger, &policy::Diagnostic::message) > 0; }
};

/// What the engine is told of the annotation `draino/roll-control` and of the present text.
model::Rare<model::RollControl> rollControlOf(const model::Rare<model::RollControl>& stored, bool textLacksTrigger);

/// The last accepted text is `remembered` if there is one, else the annotation `draino/last-accepted`.
TenantConfig readTenant(const model::ConfigMap& configMap, const std::optional<std::string>& remembered,
                        const policy::Settings& settings);

}  // namespace draino::drain
