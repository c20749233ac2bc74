#include "mark_watch.hpp"

namespace draino::sim {
namespace {

constexpr Duration kMarkLookGap = 2s;
// For a watch that lags by 8 s to bring the cause, and the last patch of the node.
constexpr Duration kTimeToUnmark = 30s;

/// Empty while the action may run.
std::string causeToUnmark(const View& view, const Node& node) {
  if (!node.unschedulable) return "it was uncordoned";
  if (node.annotations.contains("draino/ignore")) return "it is ignored";
  const Policy* owner = view.actorOn(node, "reboot");
  if (owner == nullptr || !view.covers(*owner, node)) return "its policy or its grant is gone";
  if (view.paused(*owner) || (node.record->planned && view.rollIsPaused(*owner))) return "its work is paused";
  if (std::ranges::count(view.ladderOf(*owner, node), "reboot") == 0) return "its action is not wanted or not granted";
  const auto stays = [&](const Pod* pod) { return pod->occupies() && !view.protection(*owner, node, *pod).empty(); };
  const bool protects = std::ranges::any_of(view.podsOn(node), stays) || view.protectedInPlace(*owner, node) != nullptr;
  return protects ? "a pod is protected" : "";
}

}  // namespace

void MarkWatch::look() {
  stage_.after(kMarkLookGap, [this] { look(); });
  const std::map<std::string, Instant> known = std::exchange(overdue_, {});
  const auto isMarked = [](const auto& entry) {
    return entry.second->annotations.contains(kRebootMark) && entry.second->recordOf(kInstallation) != nullptr;
  };
  if (std::ranges::none_of(stage_.nodes.all(), isMarked)) return;
  const Replica* leader = replicas_.unhinderedLeader();
  if (stage_.tally().skipIf(leader == nullptr, "mark comes off: a fault may keep the leader from writing")) return;

  const View view = trueView(stage_, leader->clockError);
  for (const auto& entry : view.nodes) {
    const std::string cause = isMarked(entry) ? causeToUnmark(view, *entry.second) : "";
    if (cause.empty()) continue;
    const std::string key = fmt::format("{} leaves the mark on {}, though {}", leader->name, entry.first, cause);
    const Instant since = overdue_[key] = known.contains(key) ? known.at(key) : view.now;
    stage_.tally().tested("mark comes off", since == view.now);
    if (since + kTimeToUnmark < view.now) stage_.judge(Violation{"mark comes off", key});
  }
}

}  // namespace draino::sim
