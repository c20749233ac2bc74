// Caches which nodes a pod's selectors and tolerations allow.
#pragma once

#include <vector>

#include "effort.hpp"
#include "inventory.hpp"

namespace draino::capacity {

/// How each node stands with one combination of node selector, node affinity and tolerations. Most pods of a node
/// share theirs, so each answer is worked out once, when it is first asked for.
class Eligibility {
 public:
  struct Answer {
    bool known = false;
    bool selector = false;
    bool affinity = false;
    bool taints = false;
    bool features = false;
  };

  Eligibility(const Inventory& inventory, const model::PodShape& shape, Effort& effort);

  bool appliesTo(const model::PodShape& shape) const;
  Answer of(HostId host) {
    if (!answers_[host].known) answers_[host] = evaluate(*inventory_.hosts[host].node);
    return answers_[host];
  }

 private:
  Answer evaluate(const model::Node& node) const;

  const Inventory& inventory_;
  const model::PodShape& shape_;
  Effort& effort_;
  /// For the node selector and the node affinity.
  std::size_t steps_;
  std::vector<Answer> answers_;
  /// Of those that the pod needs, the ones that some node declares. Where none does, the scheduler does not ask.
  model::DeclaredFeatures features_ = 0;
};

bool tolerates(const model::PodShape& shape, const model::Taint& taint);

}  // namespace draino::capacity
