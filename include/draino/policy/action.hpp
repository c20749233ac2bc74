// The actions that a policy can take on a drained node, and who may use them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/labels.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::policy {

/// An object of the kind `XTemplate`, from which remediations of the kind `X` are made in the same namespace.
struct RemediationTemplate {
  std::string apiVersion;
  std::string kind;
  std::string ns;
  std::string name;

  std::string remediationKind() const { return kind.substr(0, kind.rfind("Template")); }
  /// Cluster API's providers go by a remediation's owner, which must be a Machine.
  bool isClusterApis() const { return apiVersion.substr(0, apiVersion.find('/')).ends_with(".cluster.x-k8s.io"); }
  /// The same for two templates whose remediations would take each other's name.
  std::string madeKind() const { return apiVersion.substr(0, apiVersion.find('/')) + '/' + kind + '/' + ns; }
};

/// What an admin has defined to be done to a drained node. It does exactly one thing.
struct Action {
  enum class Until : std::uint8_t { Healthy, Rebooted, Unmarked, Gone };

  std::string name;
  model::Labels annotate;
  model::Labels label;
  std::optional<RemediationTemplate> create;
  bool deleteNode = false;
  Until until = Until::Healthy;
  model::Duration timeout = std::chrono::minutes(30);
};

/// Reads the value of --action: one action in YAML, or a list of them.
model::Result<std::vector<Action>> parseActions(std::string_view text);
model::Result<std::string> parseActionName(std::string_view text);

/// The actions that a Namespace's `draino/allowed-actions` lists.
struct ActionGrant {
  std::set<std::string> names;

  static ActionGrant of(const model::Namespace& ns);
  bool allows(const std::string& action) const { return names.contains("*") || names.contains(action); }
  bool operator==(const ActionGrant&) const = default;
};

struct Settings;

/// Why the namespace may not run this action, and what mends that. An empty `ns` is the admin, who needs no grant.
std::optional<std::string> refusalOfAction(const std::string& action, const std::string& ns, const ActionGrant& grant,
                                           const Settings& settings);

}  // namespace draino::policy
