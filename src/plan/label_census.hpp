// Finds a selector that singles out one workload.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "draino/model/labels.hpp"

namespace draino::plan {

/// Which workloads of one namespace carry which labels, to find a selector that singles one out.
class LabelCensus {
 public:
  /// Notes the labels of one of the workload's pods. Returns how many entries that added.
  std::size_t add(std::size_t workload, const model::Labels& labels);
  /// Few of the labels that all the workload's pods share, such that no other workload's pod has them all. Labels that
  /// a rollout changes are not used.
  std::optional<std::string> selectorFor(const model::Labels& shared) const;

 private:
  std::map<model::Labels::Entry, std::set<std::size_t>> carriers_;
};

}  // namespace draino::plan
