// Finds the gangs that share nodes, and so must go together.
#pragma once

#include <set>
#include <string>
#include <vector>
#include "memory/planned/gang_plans.hpp"
#include "view/service_view.hpp"

namespace draino::drain {

struct GangSet {
  /// Each by name.
  std::vector<std::string> nodes;
  std::vector<const Gang*> gangs;

  void add(const GangSet& other);
};

/// Each node is in one set, and the smallest sets come first. The gangs in `leaving` tie no nodes together.
std::vector<GangSet> gangSetsOf(const ServiceView& view, const GangNodes& nodes,
                                const std::set<std::string>& leaving = {});

/// Its pods that are not terminating.
std::vector<PodPtr> podsOf(const Gang& gang);

/// A report of one pod that stands for the gang.
PodReport reportOnGang(const Gang& gang, std::string reason, Obstacle obstacle = {});

}  // namespace draino::drain
