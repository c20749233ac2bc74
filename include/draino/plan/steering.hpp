// What `drainoctl roll pause` and `resume` make of `draino/roll-control`.
#pragma once

#include <set>
#include <string>

#include "draino/model/roll_control.hpp"
#include "draino/plan/work.hpp"

namespace draino::plan {

struct Steering {
  bool paused = false;
  std::set<std::string> ignoredNamespaces;
};

/// With the policy's entry changed, and without what no longer matters. It adds no excuse. `work` must have been found
/// under this very `control`. If that cannot be read, the namespace's other policies stay paused, as they are.
model::RollControl steered(const model::RollControl& control, const Work& work, const Steering& steering);

}  // namespace draino::plan
