// Which node of planned work should go next.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "phases/decision.hpp"

namespace draino::drain {

/// List scheduling by the critical path: the present wave first, and in it the nodes of the budget with the most work
/// left. It keeps ServiceState::waiting. It only ranks, and the gates say whether a node may go.
class RollOrder {
 public:
  explicit RollOrder(ServiceState& service) : service_(service) {}

  /// Has the node wait in the planned work that the decision is about, and in no other.
  void note(const std::string& node, const Decision& decision);
  void forget(const std::string& node);

  /// Ranks anew where that is due. Returns the nodes whose rank has changed.
  std::vector<std::string> update();

  Rank rankOf(const std::string& policy, const std::string& node) const;

  // Where many nodes share a budget, one decision tells that all of them must wait.
  void noteSpentBudgets(const std::string& node, const Claim& claim);
  void forgetSpentBudgets();
  bool hasSpentBudgets(const std::string& policy) const { return stalled_.contains(policy); }
  bool anySpentBudgets() const { return !stalled_.empty(); }
  bool needsSpentBudget(const std::string& policy, const std::string& node);

 private:
  struct Place {
    std::string wave;
    Burden burden = Burden::None;
    bool isAhead = false;

    bool operator==(const Place&) const = default;
  };

  void join(const std::string& policy, const std::string& node, const Place& place);
  void countAhead(WaitingNodes& waiting, const WaitingNodes::Node& entry, int delta);
  void leave(const std::string& policy, const std::string& node);
  std::string chooseWave(const BoundPolicy& policy, const WaitingNodes& waiting) const;
  void rankWave(const BoundPolicy& policy, WaitingNodes& waiting, std::vector<std::string>& changed);
  const std::vector<Demand>& demandsOf(const std::string& node, WaitingNodes::Node& entry) const;

  ServiceState& service_;
  std::unordered_map<std::string, std::set<std::string>> policiesOf_;
  std::set<std::string> stalled_;
};

}  // namespace draino::drain
