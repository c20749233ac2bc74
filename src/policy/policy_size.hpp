// Bounds the size of one tenant's policies.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "draino/policy/policy.hpp"
#include "draino/policy/workloads.hpp"

namespace draino::policy {

/// How much one ConfigMap's policies hold, with aliases written out. Their memory, and the time to try them on a node
/// or a pod, are in proportion to it, while a short text can stand for much.
class PolicySize {
 public:
  /// What it has from `defaults` is the admin's, and does not count.
  void add(const Policy& policy, const Policy& defaults);
  void add(const Workloads& rules);
  /// Which limit is passed, if any is.
  std::optional<std::string> excess() const;

 private:
  void add(const model::Selector& selector);
  void add(const PodRule& rule);

  std::size_t rules_ = 0;
  std::size_t values_ = 0;
  std::size_t scratchVolumes_ = 0;
  std::size_t matchers_ = 0;
};

}  // namespace draino::policy
