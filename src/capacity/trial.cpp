#include "trial.hpp"

#include <algorithm>

namespace draino::capacity {

double lot(std::string_view name, std::uint32_t attempt) {
  std::uint64_t mixed = (std::hash<std::string_view>{}(name) + attempt) * 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U;
  return static_cast<double>(mixed >> 32) / UINT32_MAX;
}

std::size_t stepsAllowed(const Inventory& inventory) {
  constexpr std::size_t kLeast = 4'000'000;
  constexpr std::size_t kPerNodeOrPod = 1000;
  constexpr std::size_t kMost = 50'000'000;
  return std::min(kLeast + kPerNodeOrPod * (inventory.hostIds.size() + inventory.index.pods), kMost);
}

Trial::Trial(const Inventory& inventory, const Request& request, std::uint32_t attempt)
    : inventory_(inventory), attempt_(attempt) {
  inventory.trimMemos();
  if (!request.sourceStaysOpen) closedSource_ = inventory.findHost(request.source);
  loads_.reserve(inventory.hosts.size());
  for (const Host& host : inventory.hosts) loads_.push_back(&host.load());
  chooseUnheeded();
  candidates_.reserve(inventory.hosts.size());
  std::vector<HostId> among;
  for (const std::string& name : request.bounds.among) {
    if (const auto id = inventory.findHost(name)) among.push_back(*id);
  }
  for (const HostId id : request.bounds.among.empty() ? inventory.hostsByName() : among) {
    const Host& host = inventory.hosts[id];
    if (!host.node || !host.ready || cordoned(id) || (request.excluded && request.excluded(*host.node))) continue;
    candidates_.push_back({.host = id});
    largestCpu_ = std::max(largestCpu_, host.node->allocatable.cpu);
    largestMemory_ = std::max(largestMemory_, host.node->allocatable.memory);
  }
  for (Candidate& candidate : candidates_) candidate.score = score(candidate.host);
  for (std::size_t block = 0; block * kBlockSize < candidates_.size(); ++block) topScores_.push_back(topScoreOf(block));
}

void Trial::chooseUnheeded() {
  const auto& repelling = inventory_.index.repellingAcross;
  std::vector<std::pair<std::size_t, const std::string*>> lightestFirst;
  lightestFirst.reserve(repelling.size());
  for (const auto& [ns, repellers] : repelling) lightestFirst.emplace_back(repellers.steps, &ns);
  std::ranges::stable_sort(lightestFirst, {}, [](const auto& entry) { return entry.first; });
  hasUnheeded_.resize(inventory_.hosts.size());
  std::size_t total = 0;
  for (const auto& [steps, ns] : lightestFirst) {
    total += steps;
    if (total <= stepsAllowed(inventory_) / kAcrossNamespacesFactor) continue;
    unheeded_.insert(*ns);
    for (const auto* workload : repelling.at(*ns).workloads) {
      for (const Resident& resident : workload->second) hasUnheeded_[resident.host] = true;
    }
  }
}

std::span<const Trial::Candidate> Trial::block(std::size_t number) const {
  const auto rest = std::span(candidates_).subspan(number * kBlockSize);
  return rest.first(std::min(rest.size(), kBlockSize));
}

double Trial::topScoreOf(std::size_t number) const {
  return std::ranges::max(block(number), {}, &Candidate::score).score;
}

double Trial::score(HostId host) const {
  const model::Resources& total = node(host).allocatable;
  const auto share = [](std::int64_t free, std::int64_t of) {
    return static_cast<double>(free) / static_cast<double>(std::max<std::int64_t>(of, 1));
  };
  const std::int64_t cpu = total.cpu - used(host).cpu;
  const std::int64_t memory = total.memory - used(host).memory;
  constexpr double kLastChoice = -1000;
  const double base = load(host).hasOutlines || hasUnheeded_[host] ? kLastChoice : 0;
  if (attempt_ == 0) return base + share(cpu, largestCpu_) + share(memory, largestMemory_);
  // The lot stands for the scheduler's other scores, which weigh about as much.
  return base + share(cpu, total.cpu) + share(memory, total.memory) + lot(node(host).name, attempt_);
}

void Trial::rescore(HostId host) {
  const std::string& name = node(host).name;
  const auto found =
      std::ranges::partition_point(candidates_, [&](const Candidate& other) { return node(other.host).name < name; });
  if (found == candidates_.end() || found->host != host) return;
  found->score = score(host);
  const std::size_t number = static_cast<std::size_t>(found - candidates_.begin()) / kBlockSize;
  topScores_[number] = topScoreOf(number);
}

const std::multimap<std::int32_t, const model::HostPort*>& Trial::portsOn(HostId host) const {
  Altered& altered = alter(host);
  while (altered.podsWithPorts < altered.pods.size()) {
    for (const auto& port : altered.pods[altered.podsWithPorts++]->shape->constraints.hostPorts) {
      altered.ports.emplace(port.port, &port);
    }
  }
  return altered.ports;
}

Trial::Altered& Trial::alter(HostId host) const {
  const auto [entry, added] = altered_.try_emplace(host);
  Altered& altered = entry->second;
  if (!added) return altered;
  for (const PodPtr& pod : inventory_.hosts[host].pods()) altered.pods.push_back(pod.get());
  altered.load = load(host);
  loads_[host] = &altered.load;
  return altered;
}

void Trial::lift(const model::Pod& pod) {
  const auto host = inventory_.findHost(pod.node);
  if (!host || !inventory_.hosts[*host].node) return;
  const model::Pod* bound = inventory_.hosts[*host].find(pod.uid);
  Altered& altered = alter(*host);
  const auto found = std::ranges::find(altered.pods, bound);
  if (found == altered.pods.end()) return;
  altered.pods.erase(found);
  moves_.push_back(
      {bound->shape.get(), Resident::of(*bound, *host), -1, repelsAcrossNamespaces(*bound->shape) && heeds(pod.ns())});
  if (cordoned(*host)) return;
  // Sums stop at a ceiling, so subtracting could not undo them.
  altered.load = {};
  for (const model::Pod* other : altered.pods) altered.load.add(*other, node(*host));
  rescore(*host);
}

void Trial::arrive(const model::Pod& pod, HostId host) {
  Altered& altered = alter(host);
  altered.pods.push_back(&pod);
  altered.load.add(pod, node(host));
  moves_.push_back(
      {pod.shape.get(), {.labels = pod.labels.get(), .host = host}, 1, repelsAcrossNamespaces(*pod.shape)});
  rescore(host);
}

Eligibility& Trial::eligibility(const model::PodShape& shape) {
  for (Eligibility& known : eligibilities_) {
    if (known.appliesTo(shape)) return known;
  }
  return eligibilities_.emplace_back(inventory_, shape, effort_);
}

}  // namespace draino::capacity
