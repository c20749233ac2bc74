#include "pending.hpp"

#include <algorithm>
#include <chrono>

namespace draino::capacity {
namespace {

/// A group's pods reserve room for one turn. New ones then reserve none for as long again, or making the pods anew
/// would hold the room for ever.
constexpr model::Duration kReservingTurn = std::chrono::minutes(1);
/// Such a pod waits for its victims to end.
constexpr model::Duration kNominationPatience = std::chrono::minutes(10);
constexpr std::size_t kMostReservingInGroup = 250;
constexpr std::size_t kMostReserving = 500;

}  // namespace

PendingPods::Group PendingPods::groupOf(const model::Pod& pod) {
  if (!pod.shape->constraints.unsupported.empty()) return {Group::Kind::Unsupported};
  return pod.nominatedNode.empty() ? Group{Group::Kind::Namespace, pod.ns()} : Group{Group::Kind::Nominated};
}

const model::Pod* PendingPods::find(const model::Uid& uid) const {
  const auto found = entries_.find(uid);
  return found == entries_.end() ? nullptr : found->second.pod.get();
}

bool PendingPods::put(PodPtr pod) {
  const model::Uid uid = pod->uid;
  const Group group = groupOf(*pod);
  if (const model::Pod* known = find(uid); known != nullptr && groupOf(*known) != group) remove(uid);
  const auto [entry, added] = entries_.try_emplace(uid, Entry{.group = group});
  entry->second.pod = std::move(pod);
  if (added) {
    reserved_[group].insert(uid);
    untimed_.insert(uid);
  }
  const auto members = reserved_.find(entry->second.group);
  return members != reserved_.end() && members->second.contains(uid);
}

bool PendingPods::release(const Entry& entry) {
  const model::Uid& uid = entry.pod->uid;
  untimed_.erase(uid);
  if (entry.until) expiries_.erase({*entry.until, uid});
  const auto members = reserved_.find(entry.group);
  if (members == reserved_.end() || members->second.erase(uid) == 0) return false;
  if (members->second.empty()) reserved_.erase(members);
  return true;
}

bool PendingPods::remove(const model::Uid& uid) {
  const auto entry = entries_.extract(uid);
  return entry && release(entry.mapped());
}

// The scheduler is at work, so what is pending in that namespace is about to take real room.
void PendingPods::noteAnswer(const model::Uid& uid) {
  if (const model::Pod* pod = find(uid)) turns_.erase({Group::Kind::Namespace, pod->ns()});
}

void PendingPods::expect(const model::Uid& uid) {
  const auto found = entries_.find(uid);
  if (found == entries_.end() || found->second.group.kind != Group::Kind::Namespace) return;
  release(found->second);
  found->second.group = {Group::Kind::Replacements};
  reserved_[found->second.group].insert(uid);
}

model::Instant PendingPods::endOfReservation(const Entry& entry, const model::Moment& now) {
  if (entry.group.kind == Group::Kind::Nominated) return now.steady + kNominationPatience;
  // A plan, or a service that has just started, has not seen how long the pod has waited.
  const bool stale = entry.pod->nominatedNode.empty() && entry.pod->createdAt + kReservingTurn <= now.wall;
  if (entry.group.kind == Group::Kind::Unsupported && stale) return now.steady;
  const auto [turn, added] = turns_.try_emplace(entry.group, now.steady);
  if (added) turnOrder_.emplace_back(now.steady, entry.group);
  return turn->second + kReservingTurn;
}

bool PendingPods::setTime(const model::Moment& now) {
  for (; !turnOrder_.empty() && turnOrder_.front().first + 2 * kReservingTurn <= now.steady; turnOrder_.pop_front()) {
    const auto turn = turns_.find(turnOrder_.front().second);
    if (turn != turns_.end() && turn->second == turnOrder_.front().first) turns_.erase(turn);
  }
  for (const model::Uid& uid : std::exchange(untimed_, {})) {
    Entry& entry = entries_.at(uid);
    entry.until = endOfReservation(entry, now);
    expiries_.emplace(*entry.until, uid);
  }
  bool ended = false;
  while (!expiries_.empty() && expiries_.begin()->first <= now.steady) {
    ended |= release(entries_.at(expiries_.begin()->second));
  }
  return ended;
}

std::optional<model::Instant> PendingPods::nextExpiry() const {
  return expiries_.empty() ? std::nullopt : std::optional(expiries_.begin()->first);
}

std::vector<const model::Pod*> PendingPods::reserving() const {
  struct Line {
    std::set<model::Uid>::const_iterator next;
    std::size_t left;
  };
  std::vector<const model::Pod*> pods;
  const auto takeFrom = [&](Line& line) {
    pods.push_back(find(*line.next++));
    --line.left;
  };
  std::deque<Line> lines;
  for (const auto& [group, uids] : reserved_) {
    if (lines.size() == kMostReserving) break;
    const bool unlimited = group.kind == Group::Kind::Replacements;
    Line line{uids.begin(), unlimited ? uids.size() : std::min(uids.size(), kMostReservingInGroup)};
    if (group.kind >= Group::Kind::Unsupported) {
      lines.push_back(line);
    } else {
      while (line.left > 0) takeFrom(line);
    }
  }
  for (std::size_t taken = 0; taken < kMostReserving && !lines.empty(); ++taken, lines.pop_front()) {
    takeFrom(lines.front());
    if (lines.front().left > 0) lines.push_back(lines.front());
  }
  return pods;
}

}  // namespace draino::capacity
