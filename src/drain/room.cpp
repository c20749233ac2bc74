#include "room.hpp"

#include <algorithm>
#include <chrono>

namespace draino::drain {
namespace {

constexpr model::Duration kReplacementPatience = std::chrono::minutes(1);

bool replaces(const model::Pod& newcomer, const model::Pod& old) {
  if (newcomer.ns() != old.ns()) return false;
  if (newcomer.name == old.name) return true;
  return old.shape->controllerKind != "StatefulSet" && !old.shape->controllerUid.empty() &&
         old.shape->controllerUid == newcomer.shape->controllerUid;
}

}  // namespace

void Room::putPod(const PodPtr& pod, bool isNew) {
  note(cluster_.put(pod));
  if (isNew) {
    redeem(*pod);
  } else if (const auto found = bookings_.find(pod->uid); found != bookings_.end() && pod->deleteBy) {
    found->second.leaving = true;
    expiries_.cancel(pod->uid);
  }
}

void Room::removePod(const model::Pod& pod, model::Instant now) {
  note(cluster_.remove(pod));
  pins_.erase(pod.uid);
  const auto found = bookings_.find(pod.uid);
  if (found == bookings_.end()) return;
  found->second.leaving = true;
  expiries_.schedule(pod.uid, now + kReplacementPatience);
}

void Room::redeem(const model::Pod& newcomer) {
  const auto found = std::ranges::find_if(bookings_, [&](const auto& entry) {
    return entry.second.leaving && replaces(newcomer, *entry.second.promise.pod);
  });
  if (found == bookings_.end()) return;
  if (newcomer.shape->requests == found->second.promise.pod->shape->requests) cluster_.expect(newcomer);
  drop(std::string(found->first));
}

void Room::drop(const std::string& uid) {
  expiries_.cancel(uid);
  if (bookings_.erase(uid) > 0) note(capacity::Relief::Room);
}

void Room::setAiling(const std::string& node, bool ailing) {
  if (ailing) {
    ailing_.insert(node);
  } else if (ailing_.erase(node) > 0) {
    note(capacity::Relief::Room);
  }
}

capacity::Placement Room::place(const std::string& source, std::vector<PodPtr> pods, bool sourceStaysOpen,
                                const std::vector<capacity::Promise>& taken) const {
  if (pods.empty()) return {};
  capacity::Request request{.source = source,
                            .pods = std::move(pods),
                            .excluded = [this](const model::Node& node) { return ailing_.contains(node.name); },
                            .promises = taken,
                            .sourceStaysOpen = sourceStaysOpen};
  for (const auto& [uid, booking] : bookings_) request.promises.push_back(booking.promise);
  return cluster_.place(request);
}

void Room::book(const std::string& source, const capacity::Placement& placement) {
  sources_.insert(source);
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (placed.promise) bookings_[placed.pod->uid] = {*placed.promise, placed.pod->deleteBy.has_value()};
  }
}

void Room::rebook(const std::string& source, std::vector<PodPtr> pods) {
  std::erase_if(pods, [&](const PodPtr& pod) { return bookings_.contains(pod->uid); });
  for (const auto& [uid, booking] : bookings_) {
    if (booking.promise.pod->node == source) pods.push_back(booking.promise.pod);
  }
  for (const capacity::PodPlacement& placed : place(source, std::move(pods)).pods) {
    if (!placed.promise) continue;
    Booking& booking = bookings_[placed.pod->uid];
    booking = {*placed.promise, booking.leaving || placed.pod->deleteBy};
  }
}

void Room::bookBriefly(const capacity::Placement& placement, model::Instant now) {
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!placed.promise) continue;
    bookings_[placed.pod->uid] = {*placed.promise};
    expiries_.schedule(placed.pod->uid, now + kReplacementPatience);
  }
}

void Room::release(const std::string& source) {
  if (sources_.erase(source) == 0) return;
  const auto staying = [&](const auto& entry) {
    return !entry.second.leaving && entry.second.promise.pod->node == source;
  };
  if (std::erase_if(bookings_, staying) > 0) note(capacity::Relief::Room);
}

void Room::expire(const model::Moment& now) {
  while (const auto uid = expiries_.popDue(now.steady)) drop(*uid);
  note(cluster_.setTime(now));
}

std::optional<model::Instant> Room::nextExpiry() const {
  const auto booking = expiries_.nextDue();
  const auto pending = cluster_.nextExpiry();
  if (!booking || !pending) return booking ? booking : pending;
  return std::min(*booking, *pending);
}

std::optional<std::string> Room::pinnedBy(const PodPtr& pod) const {
  const auto& pin = pinOf(pod);
  return pin ? std::optional(shortfallReason(*pin)) : std::nullopt;
}

bool Room::mayBePinned(const PodPtr& pod) const {
  const auto& pin = pinOf(pod);
  return pin && pin->cause == capacity::Shortfall::Cause::MissingKind;
}

const std::optional<capacity::Shortfall>& Room::pinOf(const PodPtr& pod) const {
  const auto [known, added] = pins_.try_emplace(pod->uid);
  if (added) known->second = cluster_.pinOf(*pod);
  return known->second;
}

bool Room::forgetPins() {
  return std::ranges::any_of(std::exchange(pins_, {}), [](const auto& entry) { return entry.second.has_value(); });
}

std::string shortfallReason(const capacity::Shortfall& shortfall, const capacity::Audience& audience) {
  const std::string text = capacity::describe(shortfall, audience);
  const std::string name = shortfall.ns + '/' + shortfall.pod;
  return text.starts_with(name) ? text.substr(text.find_first_not_of(": ", name.size())) : text;
}

std::vector<PodReport> misfitPods(const capacity::Placement& placement) {
  std::vector<PodReport> pods;
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!placed.shortfall) continue;
    pods.push_back({.ns = placed.pod->ns(),
                    .name = placed.pod->name,
                    .action = PodAction::Evict,
                    .reason = shortfallReason(*placed.shortfall),
                    .shortfall = placed.shortfall});
  }
  return pods;
}

}  // namespace draino::drain
