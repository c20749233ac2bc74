// One policy's planned work, as `drainoctl roll` shows and steers it. An admin's drainoctl works it out itself, and the
// service does so for a tenant. An empty `ns` is the platform.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "draino/drain/engine.hpp"
#include "draino/model/result.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// In place of a policy's name, for the requests of `drainoctl drain`.
inline constexpr std::string_view kRequestsName = "@request";

struct Work : drain::WorkDetails {
  /// Its id.
  std::string policy;
  /// By id, the roll of each policy of the namespace. Empty for one that has none.
  std::map<std::string, std::string> rolls;
  /// For the platform, while a control-plane node is gone, and neither replaced nor excused.
  std::string controlPlaneExcuse;
  bool dryRun = false;
  /// The ConfigMap's present text has errors, so this is the work of an earlier one.
  bool textRejected = false;
  /// The policy's keys of these names.
  std::size_t canary = 0;
  model::Duration soak{};
  std::optional<model::WallTime> finishBy;

  /// The name of the policy's roll, whether or not that has begun.
  std::string roll() const { return rolls.contains(policy) ? rolls.at(policy) : ""; }
  /// False for a policy that is gone and has left failures, and for the platform's if the flags make none.
  bool exists() const { return rolls.contains(policy) || model::isRequestPolicy(policy); }
};

/// The id that a user means by the name. With none, that is the only policy, or the only one with planned work.
/// A name is not checked against `policies`.
model::Result<std::string> choosePolicy(const std::string& ns, const std::string& name,
                                        const std::vector<policy::Policy>& policies);
model::Result<Work> findWork(const drain::Engine& engine, const std::string& ns, const std::string& name,
                             drain::Preview::Reader reader);

/// Orders a report: the nodes by name, and then those that are gone.
std::string pageKeyOf(const drain::TurnReport& turn);

struct WorkInCluster {
  Work work;
  drain::TenantReport tenant;
  /// Only if they were asked for. In the order of pageKeyOf().
  std::vector<drain::TurnReport> turns;
};

/// As the service would judge the cluster now, before any write of its own.
model::Result<WorkInCluster> findWork(const Inputs& inputs, const std::string& ns, const std::string& name,
                                      bool withTurns);

}  // namespace draino::plan
