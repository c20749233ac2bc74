// Why something may not go on now.
#pragma once

#include <utility>
#include <vector>
#include "draino/drain/report.hpp"

namespace draino::drain {

struct Hold {
  Hold(Reason cause, std::vector<PodReport> about = {}) : reason(std::move(cause)), pods(std::move(about)) {}

  Reason reason;
  std::vector<PodReport> pods;

  bool operator==(const Hold&) const = default;
};

}  // namespace draino::drain
