#include "gangs/gang_set.hpp"

#include <algorithm>
#include <iterator>

namespace draino::drain {

void GangSet::add(const GangSet& other) {
  const auto merge = [](auto& own, const auto& more, auto name) {
    const auto middle = own.insert(own.end(), more.begin(), more.end());
    std::ranges::inplace_merge(own, middle, {}, name);
  };
  merge(nodes, other.nodes, std::identity());
  merge(gangs, other.gangs, &Gang::key);
}

std::vector<GangSet> gangSetsOf(const ServiceView& view, const GangNodes& nodes, const std::set<std::string>& leaving) {
  std::map<std::string_view, std::vector<const GangNodes::value_type*>> unvisited;
  for (const auto& node : nodes) {
    for (const std::string& key : node.second.gangs) {
      if (!leaving.contains(key)) unvisited[key].push_back(&node);
    }
  }
  std::vector<GangSet> sets;
  std::set<const GangNodes::value_type*> seen;
  for (const auto& first : nodes) {
    if (!seen.insert(&first).second) continue;
    GangSet& set = sets.emplace_back();
    for (std::vector next{&first}; !next.empty();) {
      const auto& [name, node] = *next.back();
      next.pop_back();
      set.nodes.push_back(name);
      for (const std::string& key : node.gangs) {
        const auto others = unvisited.extract(key);
        if (!others) continue;
        if (const Gang* gang = view.gang(key)) set.gangs.push_back(gang);
        std::ranges::copy_if(others.mapped(), std::back_inserter(next),
                             [&](const auto* each) { return seen.insert(each).second; });
      }
    }
    std::ranges::sort(set.nodes);
    std::ranges::sort(set.gangs, {}, &Gang::key);
  }
  std::ranges::stable_sort(sets, {}, [](const GangSet& set) { return set.nodes.size(); });
  return sets;
}

std::vector<PodPtr> podsOf(const Gang& gang) {
  std::vector<PodPtr> pods;
  for (const auto& [uid, pod] : gang.pods) {
    if (!pod->deleteBy) pods.push_back(pod);
  }
  return pods;
}

PodReport reportOnGang(const Gang& gang, std::string reason, Obstacle obstacle) {
  const auto first =
      std::ranges::min_element(gang.pods, {}, [](const auto& each) { return std::string_view(each.second->name); });
  return {.ns = gang.ns,
          .name = first->second->name,
          .action = PodAction::Evict,
          .reason = std::move(reason),
          .obstacle = std::move(obstacle)};
}

}  // namespace draino::drain
