#include "memory/reservations.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

constexpr model::Duration kReplacementPatience = std::chrono::minutes(1);
// A finalizer can keep a pod for ever. While its drain goes on, renew() reserves for it again.
constexpr model::Duration kLongestTermination = std::chrono::minutes(10);
constexpr std::size_t kNodesWorthSampling = 100;
constexpr std::size_t kMostRoomyNodes = 64;

bool replaces(const model::Pod& newcomer, const model::Pod& old) {
  if (newcomer.ns() != old.ns()) return false;
  if (newcomer.name == old.name) return true;
  return !inStatefulSet(old) && !old.shape->controllerUid.empty() &&
         old.shape->controllerUid == newcomer.shape->controllerUid;
}

/// The same room for a pod that comes from nowhere, so that the old pod's room does not count as free.
capacity::Reservation besideItsPod(capacity::Reservation room) {
  model::Pod replacement = *room.pod;
  replacement.node = {};
  room.pod = std::make_shared<const model::Pod>(std::move(replacement));
  return room;
}

}  // namespace

bool Reservations::podCreated(const model::Pod& pod) {
  const auto found = std::ranges::find_if(
      entries_, [&](const auto& entry) { return entry.second.leaving && replaces(pod, *entry.second.room.pod); });
  if (found == entries_.end()) return false;
  const bool sameSize = pod.shape->requests == found->second.room.pod->shape->requests;
  drop(std::string(found->first));
  return sameSize;
}

void Reservations::podTerminates(const model::Pod& pod) {
  const auto found = entries_.find(pod.uid);
  const bool beingReplaced = pod.deleteBy || model::isDetached(pod);
  if (found == entries_.end() || !beingReplaced || std::exchange(found->second.leaving, true)) return;
  const model::WallTime now = cluster_.now().wall;
  const model::Duration left = std::clamp<model::Duration>(pod.deleteBy.value_or(now) - now, {}, kLongestTermination);
  expiries_.schedule(pod.uid, cluster_.now().steady + left + kReplacementPatience);
}

void Reservations::podGone(const model::Pod& pod) {
  const auto found = entries_.find(pod.uid);
  if (found == entries_.end()) return;
  found->second.leaving = true;
  expiries_.schedule(pod.uid, cluster_.now().steady + kReplacementPatience);
}

void Reservations::drop(const std::string& uid) {
  expiries_.cancel(uid);
  if (entries_.erase(uid) > 0) changes_.note(Topic::Kind::Room);
}

void Reservations::setUnwell(const std::string& node, bool unwell) {
  if (unwell) {
    unwell_.insert(node);
  } else if (unwell_.erase(node) > 0) {
    changes_.note(Topic::Kind::Room);
  }
}

capacity::Placement Reservations::place(const std::string& source, std::vector<PodPtr> pods,
                                        PlacementOptions options) const {
  const policy::Grant* within = options.within;
  if (pods.empty()) return {};
  // A node whose drain was called off is open again, but its room is free only once the evicted pods have gone.
  std::unordered_set<std::string_view> emptying(options.alsoDrained.begin(), options.alsoDrained.end());
  emptying.erase(source);
  for (const auto& [uid, entry] : entries_) {
    const std::string& from = entry.room.pod->node;
    if (entry.leaving && from != source && from != entry.room.node && cluster_.pods().find(from, uid))
      emptying.insert(from);
  }
  const auto excluded = [&](const model::Node& node) {
    const bool drains = node.name != source && sources_.contains(node.name);
    return drains || unwell_.contains(node.name) || emptying.contains(node.name) ||
           (within != nullptr && !within->allows(node.labels));
  };
  capacity::Request request{.source = source,
                            .pods = std::move(pods),
                            .excluded = excluded,
                            .reservations = std::move(options.taken),
                            .sourceStaysOpen = options.sourceStaysOpen,
                            .bounds = std::move(options.bounds)};
  for (const auto& [uid, entry] : entries_) {
    // With no drain behind it, an eviction that fails leaves the pod where it is.
    const std::string& from = entry.room.pod->node;
    const bool mayStay = !entry.leaving && from != entry.room.node && !sources_.contains(from);
    request.reservations.push_back(mayStay ? besideItsPod(entry.room) : entry.room);
  }
  capacity::Placement placement = cluster_.capacity().place(request);
  if (placement.verdict() != capacity::Verdict::No) return placement;
  const bool leftOut = std::ranges::any_of(unwell_, [&](const std::string& name) {
    return name != source && (within == nullptr || within->allows(cluster_.node(name)->node->labels));
  });
  for (capacity::PodPlacement& placed : placement.pods) {
    if (placed.shortfall) placed.shortfall->triggeredLeftOut = leftOut;
  }
  return placement;
}

capacity::Placement Reservations::placePlanned(const std::string& source, std::vector<PodPtr> pods,
                                               PlacementOptions options) const {
  for (const auto& [uid, entry] : entries_) {
    if (entry.room.node == source && entry.room.pod->node != source) pods.push_back(entry.room.pod);
  }
  if (cluster_.nodes().size() > kNodesWorthSampling && !roomy_.empty()) {
    capacity::Placement placement =
        place(source, pods, {.alsoDrained = options.alsoDrained, .bounds = {{roomy_.begin(), roomy_.end()}}});
    if (placement.verdict() == capacity::Verdict::Yes) return placement;
  }
  capacity::Placement placement = place(source, std::move(pods), std::move(options));
  for (const capacity::NodeUse& use : placement.destinations) noteRoomOn(use.node);
  return placement;
}

void Reservations::noteRoomOn(const std::string& node) const {
  if (std::ranges::count(roomy_, node) > 0) return;
  if (roomy_.size() == kMostRoomyNodes) roomy_.pop_front();
  roomy_.push_back(node);
}

void Reservations::reserve(const std::string& source, const capacity::Placement& placement) {
  sources_.insert(source);
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!placed.reservation) continue;
    if (placed.pod->node != source) {
      entries_.at(placed.pod->uid).room = *placed.reservation;
      continue;
    }
    entries_[placed.pod->uid] = {*placed.reservation};
    expiries_.cancel(placed.pod->uid);
    podTerminates(*placed.pod);
  }
}

void Reservations::renew(const std::string& source, std::vector<PodPtr> pods) {
  std::erase_if(pods, [&](const PodPtr& pod) { return entries_.contains(pod->uid); });
  for (const auto& [uid, entry] : entries_) {
    if (entry.room.pod->node == source) pods.push_back(entry.room.pod);
  }
  for (const capacity::PodPlacement& placed : place(source, std::move(pods)).pods) {
    if (!placed.reservation) continue;
    entries_[placed.pod->uid].room = *placed.reservation;
    podTerminates(*placed.pod);
  }
}

void Reservations::reserveBriefly(const capacity::Placement& placement) {
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!placed.reservation) continue;
    entries_[placed.pod->uid] = {*placed.reservation};
    expiries_.schedule(placed.pod->uid, cluster_.now().steady + kReplacementPatience);
  }
}

void Reservations::releaseBrief(const model::Pod& pod) {
  const auto found = entries_.find(pod.uid);
  if (found != entries_.end() && !found->second.leaving && !sources_.contains(pod.node)) drop(pod.uid);
}

void Reservations::release(const std::string& source) {
  if (sources_.erase(source) == 0) return;
  const auto staying = [&](const auto& entry) {
    return !entry.second.leaving && entry.second.room.pod->node == source;
  };
  if (std::erase_if(entries_, staying) > 0) changes_.note(Topic::Kind::Room);
}

void Reservations::expire() {
  while (const auto uid = expiries_.popDue(cluster_.now().steady)) drop(*uid);
}

}  // namespace draino::drain
