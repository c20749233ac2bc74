#include "audit_tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "draino/model/text.hpp"
#include "draino/yaml/node.hpp"

namespace draino::plan {
namespace {

using drain::Impediment;
using Remedy = Impediment::Remedy;

constexpr std::size_t kMostAdvisedCauses = 4;
constexpr std::size_t kMostCauseBytes = 400;

std::string literalPattern(std::string_view name) {
  std::string pattern;
  for (const char c : name) pattern += c == '.' ? std::string("[.]") : std::string(1, c);
  return pattern;
}

/// Matches the names that the pod's controller gives, for a workload that no labels single out.
std::string namePattern(const model::Pod& pod) {
  // The API server cuts a generated name's stem to this.
  constexpr std::size_t kLongestStem = 58;
  constexpr std::size_t kLongestHash = 11;
  const model::PodShape& shape = *pod.shape;
  const std::string_view deployment = model::deploymentOf(pod);
  const std::string stem = std::string(deployment.empty() ? shape.controllerName : deployment) + '-';
  const std::string start = stem.substr(0, kLongestStem);
  if (shape.controllerKind.empty() || !pod.name.starts_with(start)) return '^' + literalPattern(pod.name) + '$';
  if (shape.controllerKind == "StatefulSet") return '^' + literalPattern(stem) + "[0-9]+$";
  if (stem.size() + kLongestHash > kLongestStem) return '^' + literalPattern(start);
  return '^' + literalPattern(stem) + (deployment.empty() ? "([0-9]+-)?[a-z0-9]{5}$" : "[a-z0-9]+-[a-z0-9]{5}$");
}

std::string asYamlText(std::string_view text) {
  return yaml::toJson(yaml::Node::string(text));
}

/// Pods of one workload can differ in a cause's details. One cause for each remedy or advice is enough.
void addImpediment(std::vector<Impediment>& known, const Impediment& fresh) {
  const auto same = std::ranges::find_if(known, [&](const Impediment& each) {
    return each.remedy == fresh.remedy && each.advice == fresh.advice &&
           (fresh.remedy != Remedy::Evict || each.cause == fresh.cause);
  });
  if (same == known.end()) {
    const auto advised = static_cast<std::size_t>(std::ranges::count(known, Remedy::None, &Impediment::remedy));
    if (fresh.remedy != Remedy::None || advised < kMostAdvisedCauses) known.push_back(fresh);
    return;
  }
  for (const std::string& volume : fresh.volumes) {
    if (std::ranges::count(same->volumes, volume) == 0) same->volumes.push_back(volume);
  }
}

}  // namespace

AuditTally::Group& AuditTally::groupOf(const capacity::PodPtr& pod, std::string name) {
  const auto [entry, added] = groups_.try_emplace(pod->ns() + '/' + name);
  Group& group = entry->second;
  if (added) group = {.id = groups_.size(), .name = std::move(name), .sample = pod, .labels = pod->labels};
  if (!added && pod->labels == group.sample->labels) return group;
  size_ += censuses_[pod->ns()].add(group.id, *pod->labels) + (added ? 1 : 0);
  const auto lacking = [&](const model::Labels::Entry& label) { return !pod->labels->has(label.first, label.second); };
  if (std::ranges::any_of(*group.labels, lacking)) {
    std::vector<model::Labels::Entry> shared(group.labels->begin(), group.labels->end());
    std::erase_if(shared, lacking);
    group.labels = model::Shared(model::Labels(std::move(shared)));
  }
  return group;
}

void AuditTally::addNode(const std::string& name, const drain::AuditedNode& node) {
  ++counts_.nodes;
  bool drainable = true;
  std::ranges::copy(node.outages, std::back_inserter(outages_));
  std::ranges::copy(node.outagesLeft, std::back_inserter(outagesLeft_));
  std::ranges::copy(node.gangs, std::back_inserter(counts_.gangs));
  size_ += node.gangs.size() + node.outages.size() + node.outagesLeft.size() + node.outagesWithRoom.size();
  for (const drain::Outage& each : node.outagesWithRoom) downWithRoom_.insert(each.ns + '/' + each.workload);
  for (const drain::AuditedPod& audited : node.pods) {
    const std::vector<Impediment>& impediments = audited.impediments;
    Group& group = groupOf(audited.pod, audited.workload);
    if (!audited.settings.empty()) size_ += suggestion_.add(audited.pod->ns() + '/' + group.name, audited);
    if (audited.mayComeBack) mayComeBack_.insert(audited.pod->ns() + '/' + group.name);
    if (impediments.empty()) continue;
    ++group.pods;
    if (std::exchange(group.lastNode, counts_.nodes) != counts_.nodes) ++group.nodes;
    for (const Impediment& impediment : impediments) {
      if (impediment.missingKind) counts_.missedKinds.insert(*impediment.missingKind);
      addImpediment(group.impediments, impediment);
      group.stopsDrain |= impediment.stopsDrain;
      drainable &= !impediment.stopsDrain;
    }
  }
  if (drainable) ++counts_.drainable;
  if (!drainable) counts_.stuckNodes.push_back(name);
}

std::string AuditTally::matchFor(const Group& group) const {
  const auto selector = censuses_.at(group.sample->ns()).selectorFor(*group.labels);
  return selector ? "selector: " + asYamlText(*selector) : "nameRegex: " + asYamlText(namePattern(*group.sample));
}

std::string AuditTally::fixFor(const Group& group) const {
  const auto remedied = [&](Remedy remedy) {
    return std::ranges::find(group.impediments, remedy, &Impediment::remedy);
  };
  const auto needs = [&](Remedy remedy) { return remedied(remedy) != group.impediments.end(); };
  std::vector<std::string> lines;
  if (needs(Remedy::Evict) || needs(Remedy::Surge)) {
    lines.push_back(fmt::format("workloads: [{{{}{}{}}}]", matchFor(group), needs(Remedy::Evict) ? ", evict: true" : "",
                                needs(Remedy::Surge) ? ", surge: true" : ""));
  }
  // `evict: true` lifts the rule on emptyDir too.
  if (needs(Remedy::ScratchVolumes) && !needs(Remedy::Evict)) {
    lines.push_back(fmt::format("scratchVolumes: [{}]", fmt::join(remedied(Remedy::ScratchVolumes)->volumes, ", ")));
  }
  if ((needs(Remedy::Surge) || needs(Remedy::PodPatch)) && !allowPodPatch_) lines.emplace_back("allowPodPatch: true");
  for (const Impediment& each : group.impediments) {
    if (!each.advice.empty()) lines.push_back("# " + model::printable(each.advice, kMostCauseBytes));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::size_t AuditTally::findings() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(groups_, [](const auto& each) { return each.second.pods > 0; }));
}

Audit AuditTally::finish(std::size_t most) const {
  std::vector<const Group*> worst;
  for (const auto& [key, group] : groups_) {
    if (group.pods > 0) worst.push_back(&group);
  }
  std::ranges::sort(worst, [](const Group* a, const Group* b) {
    return std::tie(b->stopsDrain, b->nodes, b->pods, a->sample->ns(), a->name) <
           std::tie(a->stopsDrain, a->nodes, a->pods, b->sample->ns(), b->name);
  });
  worst.resize(std::min(worst.size(), most));
  Audit audit = counts_;
  for (const Group* group : worst) {
    std::vector<std::string> causes;
    causes.reserve(group->impediments.size());
    for (const Impediment& each : group->impediments) causes.push_back(model::printable(each.cause, kMostCauseBytes));
    audit.findings.push_back({group->sample->ns(), group->name, group->pods, group->nodes,
                              fmt::format("{}", fmt::join(causes, "; ")), fixFor(*group)});
  }
  audit.outages = onceEach(outages_);
  audit.outagesLeft = onceEach(outagesLeft_);
  audit.suggestion = suggestion_.keys();
  if (!downWithRoom_.empty()) {
    audit.notes.push_back(
        "a node that waits for room goes once there is some, which the roll itself can make; then there is an outage "
        "of " +
        someOf(downWithRoom_));
  }
  if (!mayComeBack_.empty()) {
    audit.notes.push_back(
        "a pod that tolerates the cordon may be replaced on the same node, which then waits until it is tried again: " +
        someOf(mayComeBack_));
  }
  for (const Group* group : worst) {
    auto entry =
        suggestion_.entryFor(group->sample->ns() + '/' + group->name, allowPodPatch_, [&] { return matchFor(*group); });
    if (entry) audit.suggestion.push_back(std::move(*entry));
  }
  return audit;
}

}  // namespace draino::plan
