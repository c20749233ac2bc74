#include "pod_index.hpp"

#include <algorithm>

namespace draino::capacity {
namespace {

std::string reachOf(const model::PodShape& shape) {
  const bool local = std::ranges::all_of(shape.constraints.antiAffinity, [&](const model::PodAffinityTerm& term) {
    return !term.namespaceSelector && term.namespaces == std::vector{shape.ns};
  });
  return local ? shape.ns : "";
}

}  // namespace

void PodIndex::add(const model::Pod& pod, HostId host) {
  auto& workload = *byNamespace[pod.ns()].try_emplace(pod.shape.get()).first;
  workload.second.push_back(Resident::of(pod, host));
  if (!pod.shape->constraints.antiAffinity.empty()) repelling[reachOf(*pod.shape)].insert(&workload);
}

void PodIndex::remove(const model::Pod& pod, HostId host) {
  Workloads& workloads = byNamespace.at(pod.ns());
  const auto workload = workloads.find(pod.shape.get());
  std::vector<Resident>& residents = workload->second;
  *std::find(residents.begin(), residents.end(), Resident::of(pod, host)) = residents.back();
  residents.pop_back();
  if (!residents.empty()) return;
  if (const auto found = repelling.find(reachOf(*pod.shape)); found != repelling.end()) {
    found->second.erase(&*workload);
    if (found->second.empty()) repelling.erase(found);
  }
  workloads.erase(workload);
  if (workloads.empty()) byNamespace.erase(pod.ns());
}

}  // namespace draino::capacity
