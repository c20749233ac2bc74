#include "label_census.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "draino/model/selector.hpp"

namespace draino::plan {
namespace {

constexpr std::size_t kMostSelectorLabels = 4;
constexpr std::size_t kMostRivals = 200;

bool outlastsRollout(std::string_view key) {
  constexpr auto kPassing = std::to_array<std::string_view>(
      {"hash", "revision", "version", "generation", "pod-name", "-index", "controller-uid", "job-name", "chart"});
  // The kubelet's node's topology is copied to its pods.
  return !key.starts_with("topology.kubernetes.io/") &&
         std::ranges::none_of(kPassing, [&](std::string_view ending) { return key.ends_with(ending); });
}

std::size_t unfamiliarity(std::string_view key) {
  constexpr auto kUsual = std::to_array<std::string_view>(
      {"app", "app.kubernetes.io/name", "k8s-app", "app.kubernetes.io/instance", "app.kubernetes.io/component"});
  return static_cast<std::size_t>(std::ranges::find(kUsual, key) - kUsual.begin());
}

}  // namespace

std::size_t LabelCensus::add(std::size_t workload, const model::Labels& labels) {
  std::size_t added = 0;
  for (const model::Labels::Entry& label : labels) {
    if (outlastsRollout(label.first) && carriers_[label].insert(workload).second) ++added;
  }
  return added;
}

std::optional<std::string> LabelCensus::selectorFor(const model::Labels& shared) const {
  std::vector<decltype(carriers_)::const_iterator> candidates;
  for (const model::Labels::Entry& label : shared) {
    const auto found = carriers_.find(label);
    if (found != carriers_.end() && !model::checkLabelKey(label.first) && !model::checkLabelValue(label.second)) {
      candidates.push_back(found);
    }
  }
  // A label that names the application comes first: one that is rare by chance may be on tomorrow's workload too.
  std::ranges::stable_sort(candidates, {}, [](const auto& each) {
    return std::tuple(each->second.size() > kMostRivals, unfamiliarity(each->first.first), each->second.size());
  });
  if (candidates.empty() || candidates.front()->second.size() > kMostRivals) return std::nullopt;
  std::set<std::size_t> matched = candidates.front()->second;
  std::vector<std::string> terms;
  for (const auto& candidate : candidates) {
    const auto dropped = std::erase_if(matched, [&](std::size_t each) { return !candidate->second.contains(each); });
    if (terms.empty() || dropped > 0) terms.push_back(candidate->first.first + '=' + candidate->first.second);
    if (matched.size() == 1) return fmt::format("{}", fmt::join(terms, ","));
    if (terms.size() == kMostSelectorLabels) break;
  }
  return std::nullopt;
}

}  // namespace draino::plan
