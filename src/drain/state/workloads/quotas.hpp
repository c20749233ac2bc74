// The ResourceQuotas, which can refuse a surge's replacement.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/quota.hpp"
#include "types/topics.hpp"

namespace draino::drain {

class Quotas {
 public:
  explicit Quotas(ChangeLog& changes) : changes_(changes) {}

  void replace(const std::vector<model::Quota>& quotas) {
    byNamespace_.clear();
    changes_.note(Topic::Kind::Quotas);
    for (const model::Quota& quota : quotas) put(quota);
  }

  /// One that limits nothing is dropped.
  void put(const model::Quota& quota) {
    std::map<std::string, model::Quota>& known = byNamespace_[quota.ns];
    known.erase(quota.name);
    if (!quota.left.empty() && known.size() < kMostOfNamespace) known.emplace(quota.name, quota);
    if (known.empty()) byNamespace_.erase(quota.ns);
    changes_.note(Topic::Kind::Quotas, quota.ns);
  }

  bool anyIn(const std::string& ns) const { return byNamespace_.contains(ns); }

  /// Says which quota would refuse so many more pods like this one, if any would.
  std::optional<std::string> lackFor(const model::Pod& pod, int copies) const {
    const auto found = byNamespace_.find(pod.ns());
    if (found == byNamespace_.end()) return std::nullopt;
    for (const auto& [name, quota] : found->second) {
      if (const auto resource = quota.lackFor(*pod.shape, copies))
        return "ResourceQuota " + name + " has too little left of " + *resource;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t kMostOfNamespace = 16;

  ChangeLog& changes_;
  std::map<std::string, std::map<std::string, model::Quota>> byNamespace_;
};

}  // namespace draino::drain
