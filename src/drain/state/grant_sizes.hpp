// Counts the nodes of each grant.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include "state/policy_set.hpp"

namespace draino::drain {

/// How many nodes each tenant is granted. Tenants with the same grant share one count.
class GrantSizes {
 public:
  using CountNodes = std::function<std::size_t(const model::Selector&)>;

  /// With no grant, forgets the tenant. `countNodes` is called only for a grant that no other tenant has.
  void assign(const std::string& ns, const GrantPtr& grant, const CountNodes& countNodes) {
    const auto before = byTenant_.extract(ns);
    if (grant && grant->nodes) {
      const auto [entry, added] = sizes_.try_emplace(grant);
      if (added) {
        entry->second.nodes = countNodes(*grant->nodes);
        index_.add(demandOf(*grant->nodes), &*entry);
      }
      ++entry->second.tenants;
      byTenant_.emplace(ns, entry);
    }
    if (!before || --before.mapped()->second.tenants > 0) return;
    index_.remove(demandOf(*before.mapped()->first->nodes), &*before.mapped());
    sizes_.erase(before.mapped());
  }

  /// Counts a node in, or with a `delta` of -1 out.
  void count(const model::Labels& labels, int delta) {
    index_.visitCandidates(labels, [&](Sizes::value_type* entry) {
      if (entry->first->allows(labels)) entry->second.nodes += static_cast<std::size_t>(delta);
      return true;
    });
  }

  std::size_t of(const std::string& ns) const {
    const auto found = byTenant_.find(ns);
    return found == byTenant_.end() ? 0 : found->second->second.nodes;
  }

 private:
  struct Size {
    std::size_t nodes = 0;
    std::size_t tenants = 0;
  };
  struct BySelector {
    bool operator()(const GrantPtr& a, const GrantPtr& b) const { return *a->nodes < *b->nodes; }
  };
  using Sizes = std::map<GrantPtr, Size, BySelector>;

  Sizes sizes_;
  std::map<std::string, Sizes::iterator> byTenant_;
  LabelIndex<Sizes::value_type> index_;
};

}  // namespace draino::drain
