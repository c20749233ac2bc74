#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "draino/model/objects.hpp"
#include "draino/model/pod.hpp"

namespace draino::drain {

/// The PodDisruptionBudgets. The API server enforces them; this copy only tells when a retry is worth sending.
class Budgets {
 public:
  /// The budgets over one pod.
  struct Cover {
    std::vector<std::string> names;
    /// Changes whenever one of them does.
    std::string stamp;
    /// No budget, or a single one with a disruption that no retry has claimed.
    bool allows = true;

    /// Why the server would refuse the pod's eviction.
    std::string refusal() const;
  };

  void replace(std::vector<model::Budget> budgets);
  void put(model::Budget budget);
  void remove(const model::Budget& budget);

  Cover cover(const model::Pod& pod) const;
  /// Claims a disruption until the budget next changes, so that one opening does not set off every waiting pod.
  void claim(const model::Pod& pod);
  /// Gives back what an eviction claimed and did not use. Returns whether it had a claim.
  bool unclaim(const std::string& ns, const std::string& podUid);

 private:
  struct Entry {
    model::Budget budget;
    /// Pods' UIDs.
    std::set<std::string> claims;

    bool hasOpening() const { return std::ssize(claims) < budget.disruptionsAllowed; }
  };

  std::map<std::string, std::map<std::string, Entry>> byNamespace_;
};

}  // namespace draino::drain
