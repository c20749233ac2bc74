#include "recycler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "limits.hpp"
#include "notices.hpp"

namespace draino::drain {
namespace {

// A scan visits every pod of the policy's nodes.
constexpr model::Duration kLeastScanGap = std::chrono::milliseconds(500);
constexpr model::Duration kRecycleRetry = std::chrono::seconds(20);
constexpr std::size_t kPlacementsPerScan = 8;
// After a scan, all of a namespace's policies rest a millisecond for this many pods that were tried against a rule.
constexpr std::size_t kScanWorkPerRestMillisecond = 100;

bool recycles(const Rule& rule) {
  return rule.standing == Rule::Standing::Own && !rule.policy->skipDrain && !rule.recyclingNodes.empty();
}

/// When the pod is old enough for the rule, if the rule is about it at all.
std::optional<model::Instant> ripensAt(const World& world, const Rule& rule, const model::Pod& pod) {
  if (!recycles(rule) || pod.finished() || (!rule.policy->isPlatform() && rule.policy->ns != pod.ns())) return {};
  const std::optional<model::Duration> maxAge = rule.policy->recycleAge(pod);
  return maxAge ? std::optional(world.now.steady + (pod.createdAt + *maxAge - world.now.wall)) : std::nullopt;
}

/// A node that is triggered, or has a record, is left to its drain.
bool openToRecycling(const World& world, const TrackedNode& tracked, const Rule& rule) {
  return std::ranges::count(tracked.rules, &rule) > 0 && !tracked.triggered && !tracked.node->record &&
         !handsOff(world, *tracked.node);
}

}  // namespace

void Recycler::hasten(const Rule& rule, model::Instant due) {
  due_.hasten(rule.id, std::max(due, courses_[rule.id].earliestScan));
}

void Recycler::reconsider(const Rule& rule) {
  if (recycles(rule) || courses_.contains(rule.id)) hasten(rule, world_.now.steady);
}

void Recycler::reconsiderAll() {
  for (const auto& [id, course] : courses_) due_.hasten(id, std::max(world_.now.steady, course.earliestScan));
}

void Recycler::podChanged(const model::Pod& pod) {
  const TrackedNode* tracked = courses_.empty() ? nullptr : world_.find(pod.node);
  if (tracked == nullptr) return;
  for (const Rule* rule : tracked->rules) {
    if (const auto due = ripensAt(world_, *rule, pod)) hasten(*rule, *due);
  }
}

void Recycler::podGone(const model::Pod& pod) {
  podChanged(pod);
  for (auto& [id, course] : courses_) {
    course.retryAt.erase(pod.uid);
    if (!course.victim || course.victim->uid != pod.uid) continue;
    course.victimDeadline = {};
    due_.hasten(id, course.earliestScan);
  }
}

Recycler::Scan Recycler::scan(const Rule& rule, Alarm& alarm) const {
  Scan found;
  for (const TrackedNode* tracked : rule.recyclingNodes) {
    if (!openToRecycling(world_, *tracked, rule)) continue;
    for (const PodPtr& pod : world_.pods.on(tracked->name())) {
      found.work += rule.policy->isPlatform() || rule.policy->ns == pod->ns() ? rule.policy->recyclePods.size() : 1;
      const std::optional<model::Instant> due = ripensAt(world_, rule, *pod);
      if (!due || !alarm.passed(*due, world_.now.steady)) continue;
      if (pod->deleteBy) {
        const model::Duration left = *pod->deleteBy + world_.settings.evictionHeadroom - world_.now.wall;
        found.oneIsLeaving |= !alarm.passed(world_.now.steady + left, world_.now.steady);
      } else {
        PodVerdict verdict = judgePod(world_, *tracked, rule, pod, Purpose::Recycling, alarm);
        (verdict.action == PodAction::Evict ? found.due : found.kept).push_back(std::move(verdict));
      }
    }
  }
  for (std::vector<PodVerdict>* verdicts : {&found.due, &found.kept}) {
    std::ranges::sort(*verdicts, {}, [](const PodVerdict& verdict) {
      return std::tie(verdict.pod->createdAt, verdict.pod->ns(), verdict.pod->name);
    });
  }
  return found;
}

std::string Recycler::objection(const Rule& rule, const Course& course, const model::Pod& pod, Alarm& alarm) const {
  if (const Hold hold = standstill(world_, *world_.find(pod.node), rule)) return hold->text;
  if (const Budgets::Cover cover = world_.budgets.cover(pod); !cover.allows) return cover.refusal;
  const auto failed = course.retryAt.find(pod.uid);
  const bool waits = failed != course.retryAt.end() && !alarm.passed(failed->second.at, world_.now.steady);
  return waits ? "its last eviction failed: " + failed->second.cause : "";
}

std::string Recycler::advance(const Rule& rule, Course& course, Actions& actions, Alarm& alarm) {
  if (course.inFlight || (course.victim && !alarm.passed(course.victimDeadline, world_.now.steady))) return {};
  course.victim = nullptr;
  const Scan found = scan(rule, alarm);
  restsUntil_.schedule(rule.policy->ns, world_.now.steady + model::Duration(found.work / kScanWorkPerRestMillisecond));
  if (found.oneIsLeaving || (found.due.empty() && found.kept.empty())) return {};
  if (found.due.empty()) {
    const PodVerdict& kept = found.kept.front();
    const bool hidden = kept.quotesNeighbour && !rule.policy->isPlatform();
    return fmt::format("{}/{}: {}", kept.pod->ns(), kept.pod->name, hidden ? kProtectedByNeighbour : kept.reason);
  }
  // What holds every pod is named before a window, since nothing tells when that closes.
  const auto isFree = [&](const PodVerdict& verdict) { return objection(rule, course, *verdict.pod, alarm).empty(); };
  if (std::ranges::any_of(found.due, isFree)) {
    if (const Hold hold = windowHold(world_, rule, alarm)) return hold->text;
    if (const Hold hold = bufferHold(world_, rule, rule.id + kRecycleSuffix, alarm)) return hold->text;
  }

  const policy::CapacityCheck check = rule.policy->capacityCheck;
  std::string firstHold;
  std::optional<std::pair<const PodVerdict*, capacity::Placement>> choice;
  std::size_t placements = 0;
  for (const PodVerdict& verdict : found.due) {
    std::string hold = objection(rule, course, *verdict.pod, alarm);
    if (hold.empty()) {
      capacity::Placement placement = world_.room.place(verdict.pod->node, {verdict.pod}, true);
      const bool fits = check == policy::CapacityCheck::Off || placement.verdict() == capacity::Verdict::Yes;
      if (fits || (check == policy::CapacityCheck::Prefer && !choice)) choice.emplace(&verdict, std::move(placement));
      if (fits) break;
      hold = "capacityCheck is require, and its replacement is not known to fit";
      alarm.by(world_.now.steady + kRecycleRetry);
      ++placements;
    }
    if (firstHold.empty()) firstHold = fmt::format("{}/{}: {}", verdict.pod->ns(), verdict.pod->name, hold);
    if (placements == kPlacementsPerScan) break;
  }
  if (!choice) return firstHold;
  if (!rule.acts())
    return fmt::format("dryRun: would recycle {}/{}", choice->first->pod->ns(), choice->first->pod->name);
  if (!world_.evictionRate.take(world_.now.steady)) {
    alarm.by(world_.evictionRate.nextAt());
    return {};
  }
  const PodVerdict& verdict = *choice->first;
  world_.room.bookBriefly(choice->second, world_.now.steady);
  course.victim = verdict.pod;
  course.placement = choice->second.pods.front();
  course.inFlight = true;
  course.victimDeadline = world_.now.steady + verdict.gracePeriod + world_.settings.evictionHeadroom;
  actions.evictions.push_back({verdict.pod->ns(), verdict.pod->name, verdict.pod->uid, verdict.gracePeriod});
  return {};
}

void Recycler::run(Actions& actions) {
  while (restsUntil_.popDue(world_.now.steady)) {
  }
  while (const std::optional<std::string> id = due_.popDue(world_.now.steady)) {
    const Rule* rule = world_.rulebook.find(*id);
    Course& course = courses_[*id];
    if (rule == nullptr || !recycles(*rule)) {
      if (!course.hold.empty()) actions.changedTenants.emplace(tenantOf(*id));
      if (!course.inFlight) courses_.erase(*id);
      continue;
    }
    if (const auto rests = restsUntil_.dueAt(rule->policy->ns); rests > world_.now.steady) {
      due_.schedule(*id, rests);
      continue;
    }
    Alarm alarm;
    std::string hold = advance(*rule, course, actions, alarm);
    if (hold != course.hold) actions.changedTenants.insert(rule->policy->ns);
    course.hold = std::move(hold);
    course.earliestScan = world_.now.steady + kLeastScanGap;
    if (alarm.due) hasten(*rule, *alarm.due);
  }
}

bool Recycler::stillWanted(const model::Eviction& eviction) const {
  return std::ranges::any_of(courses_, [&](const auto& entry) {
    const auto& [id, course] = entry;
    if (!course.inFlight || course.victim->uid != eviction.uid) return false;
    const Rule* rule = world_.rulebook.find(id);
    const TrackedNode* tracked = world_.find(course.victim->node);
    const PodPtr pod = world_.pods.find(course.victim->node, eviction.uid);
    if (rule == nullptr || tracked == nullptr || !pod || !openToRecycling(world_, *tracked, *rule)) return false;
    const std::optional<model::Instant> due = ripensAt(world_, *rule, *pod);
    Alarm unused;
    const PodVerdict verdict = judgePod(world_, *tracked, *rule, pod, Purpose::Recycling, unused);
    return rule->acts() && due && *due <= world_.now.steady && !standstill(world_, *tracked, *rule) &&
           !windowHold(world_, *rule, unused) && verdict.action == PodAction::Evict &&
           verdict.gracePeriod == eviction.gracePeriod;
  });
}

bool Recycler::finished(const model::Eviction& eviction, const model::Outcome& outcome, Actions& actions) {
  using Kind = model::Outcome::Kind;
  const auto found = std::ranges::find_if(
      courses_, [&](const auto& entry) { return entry.second.inFlight && entry.second.victim->uid == eviction.uid; });
  if (found == courses_.end()) return false;
  auto& [id, course] = *found;
  course.inFlight = false;
  due_.hasten(id, course.earliestScan);
  if (outcome.kind != Kind::Withdrawn && outcome.kind != Kind::Gone) {
    const std::string message = outcome.kind == Kind::Done ? "recycled: older than its maxAge" : outcome.message;
    actions.notices.push_back({evictionNotice(eviction, outcome), course.victim->node, id, message, eviction});
  }
  if (outcome.kind == Kind::Done || outcome.kind == Kind::Unknown) {
    world_.spacing.note(id + kRecycleSuffix, world_.now);
  } else {
    const bool exists = world_.pods.find(course.victim->node, eviction.uid) != nullptr;
    if (exists && outcome.kind != Kind::Withdrawn) {
      course.retryAt[eviction.uid] = {world_.now.steady + kRecycleRetry, outcome.message};
    }
    course.victim = nullptr;
  }
  return true;
}

std::map<std::string, capacity::PodPlacement> Recycler::inFlight() const {
  std::map<std::string, capacity::PodPlacement> pods;
  for (const auto& [id, course] : courses_) {
    if (course.inFlight) pods[id] = course.placement;
  }
  return pods;
}

std::string Recycler::holdOf(const std::string& policy) const {
  const auto found = courses_.find(policy);
  return found == courses_.end() ? std::string() : found->second.hold;
}

}  // namespace draino::drain
