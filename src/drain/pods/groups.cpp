#include "pods/groups.hpp"

#include <algorithm>

namespace draino::drain {

namespace {

// A controller makes a group anew only once its last pod has gone. After this long, the service was scaled down.
constexpr model::Duration kTimeToRecreate = std::chrono::minutes(1);

/// The groups that a mark names as one service are of one size, and their controller makes one pod after another.
bool isUpBeside(const Gang& other, const Gang& gang) {
  return other.isUp() && (!isGangKey(gang.service) || other.pods.size() >= gang.pods.size());
}

/// A group that has no pod left is known only by what the service had before.
bool lacksGroup(const ServiceView& view, const Gang& gang) {
  const std::optional<model::Instant> lostAt = view.lostGroupAt(gang.service);
  if (lostAt && !view.passed(*lostAt + kTimeToRecreate)) return true;
  const int ready = view.healthOf(gang.service).of(gang.service).ready;
  if (const GangTurns::Eviction* last = view.lastEvictionOf(gang.service)) {
    const Gang* evicted = view.gang(last->gang);
    if (ready < last->readyBefore || (evicted != nullptr && evicted->pods.contains(last->pod))) return true;
  }
  return std::ranges::any_of(view.goalsFor(gang.service), [&](const auto& goal) { return ready < goal.second; });
}

}  // namespace

std::string whyServiceKeeps(const ServiceView& view, const Gang& gang) {
  if (gang.service.empty()) return {};
  const GangTurns::Eviction* last = view.lastEvictionOf(gang.service);
  if (!gang.isUp() || (last != nullptr && last->gang == gang.key)) return {};
  return whyServiceKeepsTurn(view, gang);
}

std::string whyServiceKeepsTurn(const ServiceView& view, const Gang& gang) {
  if (gang.service.empty()) return {};
  const auto isDown = [&](const Gang* other) { return other != &gang && !isUpBeside(*other, gang); };
  const bool keeps = lacksGroup(view, gang) || std::ranges::any_of(view.groupsOf(gang.service), isDown);
  return keeps ? "the groups of its service go one at a time, and another is not Ready" : "";
}

bool hasOtherGroupUp(const ServiceView& view, const Gang& gang) {
  return std::ranges::any_of(view.groupsOf(gang.service),
                             [&](const Gang* other) { return other != &gang && isUpBeside(*other, gang); });
}

}  // namespace draino::drain
