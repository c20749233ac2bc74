#include "memory/planned/gang_turns.hpp"

#include <algorithm>
#include <utility>

namespace draino::drain {

void GangTurns::set(const std::string& source, std::vector<GangTurnPart> fresh) {
  const auto known = bySource_.find(source);
  if (known == bySource_.end() ? fresh.empty() : known->second == fresh) return;
  std::vector<GangTurnPart>& parts = bySource_[source];
  std::map<std::string, Progress> before;
  std::map<std::pair<std::string, std::string>, bool> wasRestarted;
  for (const auto* each : {&parts, &fresh}) {
    for (const GangTurnPart& part : *each) {
      before[part.turn] = progressOf(part.turn);
      for (const std::string& work : part.work) {
        for (const auto& [key, name] : part.gangs) wasRestarted[{work, key}] = restartsIn(work).contains(key);
      }
    }
  }
  for (const GangTurnPart& part : parts) count(part, -1);
  for (const GangTurnPart& part : fresh) count(part, 1);
  fresh.empty() ? void(bySource_.erase(source)) : void(parts = std::move(fresh));
  for (const auto& [turn, progress] : before) {
    if (progressOf(turn) != progress) changes_.note(Topic::Kind::GangTurn, turn);
  }
  for (const auto& [entry, was] : wasRestarted) {
    if (restartsIn(entry.first).contains(entry.second) != was) changes_.note(Topic::Kind::GangTurn, entry.second);
  }
}

void GangTurns::count(const GangTurnPart& part, int delta) {
  OfTurn& turn = turns_[part.turn];
  turn.pending += part.pending ? delta : 0;
  delta > 0 ? turn.since.insert(part.since) : turn.since.erase(turn.since.find(part.since));
  if (turn.since.empty()) turns_.erase(part.turn);
  for (const std::string& work : part.work) {
    for (const auto& [key, name] : part.gangs) {
      Restarts& restarts = restarts_[work][key];
      restarts.name = name;
      restarts.openParts += part.open ? delta : 0;
      restarts.failedParts += part.failed ? delta : 0;
      std::set<std::string>& nodes = restarts.turns[part.turn];
      delta > 0 ? void(nodes.insert(part.node)) : void(nodes.erase(part.node));
      if (nodes.empty()) restarts.turns.erase(part.turn);
      if (restarts.turns.empty()) restarts_[work].erase(key);
      if (restarts_[work].empty()) restarts_.erase(work);
    }
  }
}

GangTurns::Progress GangTurns::progressOf(const std::string& turn) const {
  const auto found = turns_.find(turn);
  if (found == turns_.end()) return {};
  return found->second.pending > 0 ? Progress{true} : Progress{false, *found->second.since.rbegin()};
}

const std::map<std::string, GangTurns::Restarts>& GangTurns::restartsIn(const std::string& work) const {
  static const std::map<std::string, Restarts> none;
  const auto found = restarts_.find(work);
  return found == restarts_.end() ? none : found->second;
}

void GangTurns::evictionSent(const std::string& service, Eviction eviction) {
  std::erase_if(evictions_, [&](const auto& each) { return each.second.at + kEvictionCountsFor <= eviction.at; });
  Eviction& last = evictions_[service];
  if (last.gang == eviction.gang) eviction.readyBefore = std::max(eviction.readyBefore, last.readyBefore);
  last = std::move(eviction);
  changes_.note(Topic::Kind::Workload, service);
}

const GangTurns::Eviction* GangTurns::lastEvictionOf(const std::string& service) const {
  const auto found = evictions_.find(service);
  return found == evictions_.end() ? nullptr : &found->second;
}

}  // namespace draino::drain
