// All that one run in simulated time starts from.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "loaded_engine.hpp"
#include "rolls/known_times.hpp"

namespace draino::plan {

/// What a run may have otherwise than the inputs say.
struct Rules {
  policy::Settings settings;
  Tenants tenants;
  /// Each of these may miss one pod more. They are by namespace and drain::Pace::budget.
  std::set<std::pair<std::string, std::string>> raisedBudgets;
};

struct Scene {
  const Inputs& inputs;
  std::vector<capacity::PodPtr> pods;
  KnownTimes times;
  /// The inputs lack nodes, which are taken to have room for any pod that is not pinned.
  bool roomElsewhere = false;
};

}  // namespace draino::plan
