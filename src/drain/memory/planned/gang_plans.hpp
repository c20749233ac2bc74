// Which nodes go together for their gangs, and what each set waits for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>
#include "types/hold.hpp"
#include "types/topics.hpp"

namespace draino::drain {

/// What one node with a gang's pod tells of itself, for one policy whose planned work wants it.
struct GangNode {
  /// The keys of those that have a pod there which is not terminating.
  std::vector<std::string> gangs;
  /// The id of its turn, from when the patch that takes it is sent.
  std::string turn;
  /// The watch has shown that patch.
  bool taken = false;
  bool takenOnRetry = false;
  model::WallTime cordonedAt;
  /// What keeps the node from being taken, or once it is, from being emptied.
  std::optional<Hold> hold;
  /// What its gangs wait for, and that ends by itself.
  std::optional<Hold> wait;
  bool awaitsJobs = false;
  /// That wait may not end, as they may have room only on the nodes of the turn.
  bool awaitsReplacements = false;
  /// Those of its gangs that its turn has let go.
  std::vector<std::string> letGo;
  /// Those of its gangs that another turn of the work has restarted, and whether a person allows that again.
  std::vector<std::string> restarted;
  bool mayRestartAgain = false;
  int timesPostponed = 0;

  bool operator==(const GangNode&) const = default;
};

/// By node.
using GangNodes = std::map<std::string, GangNode>;

/// The nodes of one turn. Either all of them are taken, or no gang loses a pod.
struct GangPlan {
  /// What the limits must know of the nodes that have yet to be taken.
  struct Demand {
    /// Those that are not cordoned already, and the first.
    std::size_t cordons = 0;
    /// The same, by each policy that selects any of them and has limits of its own.
    std::map<std::string, std::size_t> cordonsOfOwner;
    bool spansWaves = false;

    bool operator==(const Demand&) const = default;
  };

  std::string id;
  bool begun = false;
  /// By name.
  std::vector<std::string> nodes;
  /// Until it has begun: the first node asks the limits for all, and starts the turn.
  Demand demand;
  /// Why it may not begin, or once it has, why it gives up.
  std::optional<Hold> hold;

  // Once it has begun.
  std::optional<Hold> wait;
  bool awaitsJobs = false;
  /// By key, since when each gang's pods may be evicted.
  std::map<std::string, model::Instant> leaving;

  const std::string& first() const { return nodes.front(); }
};

using GangPlanPtr = std::shared_ptr<const GangPlan>;

/// The nodes fill in their GangNode as they are refreshed, and gangs/planner.hpp makes the plans of those. So no node
/// reads the others of its gang, which would cost the square of their number.
class GangPlans {
 public:
  explicit GangPlans(ChangeLog& changes) : changes_(changes) {}

  /// Replaces what the node has told, by policy.
  void setNode(const std::string& node, const std::map<std::string, GangNode>& fresh);
  void setPlans(const std::string& policy, std::vector<GangPlan> plans);
  /// Its first node is being taken.
  void begin(const std::string& policy, const GangPlan& plan);
  /// What holds the first node of a plan that has not begun. The others give that as their reason.
  void setHoldOfFirst(const std::string& policy, const GangPlan& plan, Hold hold);

  const GangNodes& nodesOf(const std::string& policy) const;
  /// Null if there is none.
  const GangNode* node(const std::string& policy, const std::string& node) const;
  GangPlanPtr planOf(const std::string& policy, const std::string& node) const;
  const Hold* holdOfFirst(const std::string& policy, const GangPlan& plan) const;

 private:
  struct OfPolicy {
    GangNodes nodes;
    /// By node.
    std::map<std::string, GangPlanPtr> plans;
    /// By the plan's id.
    std::map<std::string, Hold> holdsOfFirst;
  };

  const OfPolicy& of(const std::string& policy) const;

  ChangeLog& changes_;
  std::map<std::string, OfPolicy> policies_;
  std::map<std::string, std::vector<std::string>> policiesOfNode_;
};

}  // namespace draino::drain
