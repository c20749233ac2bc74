// PodDisruptionBudgets, and what they would say to an eviction.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/obstacle.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/pod.hpp"
#include "state/label_index.hpp"

namespace draino::drain {

/// What the budgets make of one pod's eviction.
struct PdbCheck {
  /// The first two, by name, of those that the server would look at.
  std::vector<std::string> names;
  /// Changes whenever one of them does.
  std::string stamp;
  bool allows = true;
  /// The eviction needs one of the budget's disruptions, of which `openings` are allowed and unclaimed.
  bool spends = false;
  int openings = 0;
  /// How many of its pods the budget lets go at once when all are healthy.
  int mostMissing = 0;
  /// It has fewer healthy pods than it wants, so one more would not open it.
  bool lacksPods = false;
  /// Budgets that could not be read, or were too many to try, may cover the pod too.
  bool uncertain = false;
  /// The namespace has so many budgets that each eviction is costly to the API server, which lists them all.
  bool costly = false;
  /// Why the server would refuse the eviction, should it do so.
  std::string refusal;
  /// The budget would refuse even with all its pods healthy, so no wait can help.
  bool forever = false;
  /// It would be refused whatever the other pods do: by such a budget, or for being under two.
  bool closed = false;
  /// A budget selects the pod by `pod-template-hash`.
  bool byHash = false;

  Obstacle obstacle() const { return {Obstacle::Kind::Budget, names.empty() ? "" : names.front()}; }
};

/// Whether the budget wants every pod healthy, and so can never let this one go.
inline bool isClosed(const model::Pdb& budget, bool podIsReady) {
  return (podIsReady || !budget.alwaysAllowUnhealthy) && budget.expectedPods > 0 &&
         budget.desiredHealthy >= budget.expectedPods;
}

/// The PodDisruptionBudgets. The API server enforces them; this copy follows its eviction handler, to tell when a retry
/// is worth sending and what a plan would meet.
class Pdbs {
 public:
  Pdbs() = default;
  Pdbs(const Pdbs&) = delete;
  Pdbs& operator=(const Pdbs&) = delete;

  /// Returns the namespaces that had any.
  std::vector<std::string> clear();
  void put(model::Pdb budget);
  void remove(const model::Pdb& budget);

  /// Null if there is none.
  const model::Pdb* find(const std::string& ns, const std::string& name) const;
  PdbCheck check(const model::Pod& pod) const;
  /// It tries no selector, and so is cheap.
  bool mayBeUnderSeveral(const model::Pod& pod) const;
  /// Claims a disruption until the budget next changes, so that one opening does not set off every waiting pod.
  void claim(const model::Pod& pod, const PdbCheck& check);
  /// Gives back what an eviction claimed and did not use. Returns whether it had a claim.
  bool unclaim(const std::string& ns, const std::string& podUid);
  /// The size of all the selectors that check() has tried so far.
  std::size_t work() const { return work_; }

 private:
  struct Entry {
    model::Pdb budget;
    /// Pods' UIDs.
    std::set<std::string> claims;
  };
  struct OfNamespace {
    std::map<std::string, Entry> byName;
    LabelIndex<const Entry> bySelector;
    std::set<std::string> claimed;
    std::size_t outlines = 0;
  };

  PdbCheck checkAgainstBudgets(const model::Pod& pod) const;

  std::map<std::string, OfNamespace> byNamespace_;
  mutable std::size_t work_ = 0;
};

}  // namespace draino::drain
