// Finds pods by node and by UID.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/model/pod.hpp"

namespace draino::drain {

using PodPtr = std::shared_ptr<const model::Pod>;

/// Every pod, by its node. A pod may come before its node, and never moves once it is bound.
class PodIndex {
 public:
  /// The version in the index of the pod with this UID. Null if there is none.
  PodPtr find(const std::string& node, const model::Uid& uid) const {
    const std::vector<PodPtr>& pods = on(node);
    const auto bound = std::ranges::lower_bound(pods, uid, {}, &model::Pod::uid);
    if (bound != pods.end() && (*bound)->uid == uid) return *bound;
    const auto found = unbound_.find(uid);
    return found == unbound_.end() ? nullptr : found->second;
  }

  void put(PodPtr pod) {
    if (pod->node.empty()) {
      unbound_[pod->uid] = pod;
      return;
    }
    unbound_.erase(pod->uid);
    std::vector<PodPtr>& pods = bound_[pod->node];
    auto place = std::ranges::lower_bound(pods, pod->uid, {}, &model::Pod::uid);
    if (place == pods.end() || (*place)->uid != pod->uid) place = pods.emplace(place);
    *place = std::move(pod);
  }

  void remove(const model::Pod& pod) {
    unbound_.erase(pod.uid);
    const auto found = bound_.find(pod.node);
    if (found == bound_.end()) return;
    const auto known = std::ranges::equal_range(found->second, pod.uid, {}, &model::Pod::uid);
    found->second.erase(known.begin(), known.end());
    if (found->second.empty()) bound_.erase(found);
  }

  /// By UID.
  const std::vector<PodPtr>& on(const std::string& node) const {
    static const std::vector<PodPtr> none;
    const auto found = bound_.find(node);
    return found == bound_.end() ? none : found->second;
  }

  /// With no name, the pods that are not bound.
  template <class Visit>
  void forEachOn(const std::string& node, Visit visit) const {
    std::ranges::for_each(on(node), visit);
    if (!node.empty()) return;
    for (const auto& [uid, pod] : unbound_) visit(pod);
  }

  std::size_t countOn(const std::string& node) const { return node.empty() ? unbound_.size() : on(node).size(); }

  template <class Visit>
  void forEach(Visit visit) const {
    for (const auto& [node, pods] : bound_) std::ranges::for_each(pods, visit);
    for (const auto& [uid, pod] : unbound_) visit(pod);
  }

  /// The pods of which `listed` has no version, by UID.
  std::vector<PodPtr> missingFrom(const std::vector<PodPtr>& listed) const {
    std::vector<const model::Pod*> staying;
    staying.reserve(listed.size());
    for (const PodPtr& pod : listed) {
      if (const PodPtr known = find(pod->node, pod->uid)) staying.push_back(known.get());
    }
    std::ranges::sort(staying);
    std::vector<PodPtr> missing;
    forEach([&](const PodPtr& pod) {
      if (!std::ranges::binary_search(staying, pod.get())) missing.push_back(pod);
    });
    std::ranges::sort(missing, {}, &model::Pod::uid);
    return missing;
  }

 private:
  std::unordered_map<std::string, std::vector<PodPtr>> bound_;
  std::map<model::Uid, PodPtr> unbound_;
};

}  // namespace draino::drain
