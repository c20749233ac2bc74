#include "pod_index.hpp"

#include <algorithm>

#include "effort.hpp"

namespace draino::capacity {

bool repelsAcrossNamespaces(const model::PodShape& shape) {
  return std::ranges::any_of(shape.constraints.antiAffinity, [&](const model::PodAffinityTerm& term) {
    return term.namespaceSelector || term.namespaces.size() != 1 || term.namespaces.front() != shape.ns;
  });
}

void PodIndex::add(const model::Pod& pod, HostId host) {
  const model::PodShape& shape = *pod.shape;
  const auto [workload, added] = byNamespace[shape.ns].try_emplace(&shape);
  std::vector<Resident>& residents = workload->second;
  // Doubling would leave a third of the room unused, for every pod of the cluster.
  if (residents.size() == residents.capacity()) residents.reserve(residents.size() * 5 / 4 + 4);
  residents.push_back(Resident::of(pod, host));
  ++pods;
  if (shape.omitted.antiAffinity) ++omittedRepellers[shape.ns];
  if (!added || shape.constraints.antiAffinity.empty()) return;
  Repellers& repellers = (repelsAcrossNamespaces(shape) ? repellingAcross : repellingWithin)[shape.ns];
  repellers.workloads.insert(&*workload);
  repellers.steps += stepsOf(shape.constraints.antiAffinity);
}

void PodIndex::remove(const model::Pod& pod, HostId host) {
  const model::PodShape& shape = *pod.shape;
  Workloads& workloads = byNamespace.at(shape.ns);
  const auto workload = workloads.find(&shape);
  std::vector<Resident>& residents = workload->second;
  *std::find(residents.begin(), residents.end(), Resident::of(pod, host)) = residents.back();
  residents.pop_back();
  --pods;
  if (shape.omitted.antiAffinity && --omittedRepellers.at(shape.ns) == 0) omittedRepellers.erase(shape.ns);
  if (!residents.empty()) return;
  if (!shape.constraints.antiAffinity.empty()) {
    auto& repelling = repelsAcrossNamespaces(shape) ? repellingAcross : repellingWithin;
    Repellers& repellers = repelling.at(shape.ns);
    repellers.workloads.erase(&*workload);
    repellers.steps -= stepsOf(shape.constraints.antiAffinity);
    if (repellers.workloads.empty()) repelling.erase(shape.ns);
  }
  workloads.erase(workload);
  if (workloads.empty()) byNamespace.erase(shape.ns);
}

}  // namespace draino::capacity
