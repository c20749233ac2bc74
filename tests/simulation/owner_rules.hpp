// A tenant's `workloads`, as the simulation means them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dice.hpp"

namespace draino::sim {

/// An entry of a tenant's `workloads`, or all that such entries say of one pod.
struct OwnerRule {
  /// Selects by the label `half`, unless it is empty.
  std::string half;
  /// Selects the workloads 1 to 4, by the pods' names.
  bool firstFour = false;
  std::optional<bool> evict;
  std::optional<Duration> maxGracePeriod;
  std::optional<bool> surge;
  std::optional<bool> surgeOnCordon;
  std::optional<Duration> handshake;
};

std::vector<OwnerRule> randomOwnerRules(Dice& dice);
std::string ownerRulesText(const std::vector<OwnerRule>& rules);
/// For each key, the first matching entry that sets it.
OwnerRule ruleFor(const std::vector<OwnerRule>& rules, const std::string& podName, const std::string& half);

}  // namespace draino::sim
