// From a policy's report to its row in a view.
#pragma once

#include "draino/status/view.hpp"

namespace draino::status {

/// The part that every reader is shown.
inline Policy policyView(const drain::PolicyReport& report) {
  return {.id = report.id,
          .name = report.name,
          .selectedNodes = report.selectedNodes,
          .outsideGrant = report.outsideGrant,
          .recycling = report.recycling,
          .roll = report.roll,
          .plannedWork = report.plannedWork};
}

}  // namespace draino::status
