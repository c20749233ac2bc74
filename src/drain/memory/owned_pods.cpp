#include "memory/owned_pods.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace draino::drain {
namespace {

constexpr std::size_t kMostOwnedPods = 50;

}  // namespace

void OwnedPods::List::sortAndCut() {
  std::ranges::sort(pods, {}, [](const OwnedPod& pod) {
    return std::tuple(!pod.blocking, pod.action == PodAction::Leave, std::tie(pod.node, pod.name));
  });
  if (pods.size() <= kMostOwnedPods) return;
  more += pods.size() - kMostOwnedPods;
  pods.resize(kMostOwnedPods);
  pods.shrink_to_fit();
}

void OwnedPods::set(const std::string& node, OfNode&& lists, std::set<std::string>& changed) {
  for (const std::string& ns : std::exchange(namespacesOn_[node], {})) {
    if (lists.contains(ns)) continue;
    lists_.at(ns).erase(node);
    if (lists_.at(ns).empty()) lists_.erase(ns);
    changed.insert(ns);
  }
  for (auto& [ns, list] : lists) {
    list.sortAndCut();
    namespacesOn_[node].push_back(ns);
    List& known = lists_[ns][node];
    if (known != list) changed.insert(ns);
    known = std::move(list);
  }
  if (lists.empty()) namespacesOn_.erase(node);
}

OwnedPods::List OwnedPods::of(const std::string& ns) const {
  List all;
  const auto found = lists_.find(ns);
  if (found == lists_.end()) return all;
  for (const auto& [node, list] : found->second) {
    // Nodes come in order, so once the list is full only a pod of a more urgent kind can get in.
    const auto outranksLast = [&](const OwnedPod& pod) {
      return all.more == 0 || std::pair(pod.blocking, pod.action != PodAction::Leave) >
                                  std::pair(all.pods.back().blocking, all.pods.back().action != PodAction::Leave);
    };
    const auto end = std::ranges::find_if_not(list.pods, outranksLast);
    all.pods.insert(all.pods.end(), list.pods.begin(), end);
    all.more += list.more + static_cast<std::size_t>(list.pods.end() - end);
    if (end != list.pods.begin()) all.sortAndCut();
  }
  return all;
}

}  // namespace draino::drain
