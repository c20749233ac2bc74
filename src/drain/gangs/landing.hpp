// Where gangs could come to run once they are evicted.
#pragma once

#include <optional>
#include <set>
#include <span>
#include "gangs/gang_set.hpp"

namespace draino::drain {

/// For the nodes that one policy has yet to patch. It must not outlive any change of state.
class Landing {
 public:
  Landing(const ServiceState& service, const BoundPolicy& policy, Wakeups& wakeups)
      : service_(service), policy_(policy), wakeups_(wakeups) {}

  /// The nodes that still wait, other than `own`, on which a pod of the gangs could land. `own` is sorted.
  std::set<std::string> nodesFor(std::vector<const Gang*> gangs, const std::vector<std::string>& own);
  /// Whether the gangs fit whole on nodes that do not wait.
  bool fitElsewhere(std::span<const Gang* const> gangs, const std::vector<std::string>& own);
  /// The same, and the taint draino/outdated steers them there.
  bool areSteeredElsewhere(std::span<const Gang* const> gangs, const std::vector<std::string>& own);

  /// A node of the set that will take no pod after its turn, and without which the gangs do not fit. Empty if there is
  /// none.
  std::string nodeThatGangsLose(const GangSet& set);
  /// About how long all of this has taken.
  std::size_t microseconds() const { return steps_ / kStepsPerMicrosecond; }
  /// Past this, a gang is taken to land anywhere.
  bool isSpent() const { return steps_ > kMostSteps; }

 private:
  static constexpr std::size_t kStepsPerMicrosecond = 100;
  static constexpr std::size_t kMostSteps = 20'000'000;

  bool allFit(const capacity::Request& request);
  bool waits(const std::string& node) const;
  std::set<std::string> nodesOnce(const capacity::PodTest& mayEnd, std::span<const Gang* const> gangs,
                                  const std::vector<std::string>& own);

  const ServiceState& service_;
  const BoundPolicy& policy_;
  Wakeups& wakeups_;
  std::size_t steps_ = 0;
};

}  // namespace draino::drain
