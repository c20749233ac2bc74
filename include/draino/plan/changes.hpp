// The difference that a ConfigMap would make.
#pragma once

#include <string>
#include <vector>

#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// One difference that a ConfigMap would make. A side is empty where there is nothing.
struct Change {
  /// Such as `policy payments/default` or `node n7`.
  std::string subject;
  /// A policy's key, `selectedNodes`, or a node's `action`. Empty if the subject as a whole comes or goes.
  std::string field;
  std::string before;
  std::string after;
};

std::vector<Change> changesBetween(const Forecast& before, const Forecast& after);

}  // namespace draino::plan
