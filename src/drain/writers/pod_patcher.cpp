#include "writers/pod_patcher.hpp"

#include <fmt/format.h>

#include "draino/model/names.hpp"
#include "pods/preparations/handshake.hpp"
#include "types/pod_kinds.hpp"
#include "writers/surge_on_cordon.hpp"

namespace draino::drain {
namespace {

// Any tenant can forge annotations on any number of pods.
constexpr std::size_t kMostTakeBacksAtOnce = 4;

/// A fault that takes the node in mid-surge drains it anew, and would evict the pod before its replacement is there.
bool outlastsChangeOfOwner(const NodeView& view, const model::Pod& pod) {
  if (view.state() != model::NodeState::Cordoned || !model::isDetached(pod)) return false;
  const Claim owner = readClaims(view).owner;
  return owner.fires() && !owner.settings().skipDrain;
}

}  // namespace

void PodPatcher::begin(const NodeView& view, model::PodPatch patch) {
  if (!service_.podWrites.isDue(*patch.pod, now(), view.alarm())) return;
  // An earlier pod of the same decision may just have taken the last turn.
  if (patch.kind == model::PodPatch::Kind::Detach &&
      (!preparations::hasRoomToSurge(view, *patch.pod) || view.lackOfQuota(*patch.pod)))
    return;
  send(std::move(patch));
}

void PodPatcher::send(model::PodPatch patch) {
  service_.podWrites.sent(patch, now());
  outbox_.podPatches.push_back(std::move(patch));
}

std::optional<PodVerdict> PodPatcher::stillToBeEvicted(const NodeView& view, const PodPtr& pod) const {
  std::optional<PodVerdict> verdict;
  if (isUnderway(view.state()) || outlastsChangeOfOwner(view, *pod)) {
    const Claim owner = readClaims(view).owner;
    if (owner && view.node().unschedulable && !handsOff(view) && !gates::isPaused(view, owner))
      verdict = judgePod(view, owner, pod);
  } else if (service_.recycledPods.contains(pod->uid)) {
    verdict = judgePod(view, service_.cluster.standIn(), pod, Purpose::Recycling);
    // The Recycler has judged it by its own policy, and lets go of it if that changes.
    verdict->action = PodAction::Evict;
  } else if (answersCordon(view)) {
    verdict = judgeForCordon(view, service_.cluster.standIn(), pod);
  }
  return verdict && (verdict->action == PodAction::Evict || verdict->mayMove) ? verdict : std::nullopt;
}

std::optional<PodPatcher::TakeBack> PodPatcher::takeBackOf(const PodPtr& pod, Wakeups& wakeups) const {
  using enum model::PodPatch::Kind;
  const policy::Settings& settings = service_.cluster.settings();
  if (!settings.allowPodPatch || settings.defaults.dryRun || pod->deleteBy || !isMarked(*pod)) return std::nullopt;
  // Its node is what has it reviewed again. Its annotations can only be forged, and do nothing until it has one.
  if (pod->node.empty()) return std::nullopt;
  const bool detached = model::isDetached(*pod);
  if (!detached && pod->annotations.has(model::names::kDetached)) return TakeBack{{RemoveDetachment, pod}};
  const bool attachable = detached && pod->shape->detachment->installation == settings.leaseName();

  std::optional<NodeView> view;
  if (service_.nodes.contains(pod->node)) view.emplace(service_, pod->node, wakeups);
  const std::optional<PodVerdict> verdict = view ? stillToBeEvicted(*view, pod) : std::nullopt;
  if (attachable && !verdict) return TakeBack{{Attach, pod}};
  if (const auto end = attachable ? preparations::endOfSurge(*view, *verdict) : std::nullopt) {
    TakeBack takeBack{{Attach, pod}};
    if (end->timedOut) takeBack.timeout = {end->cause, now(), preparations::roundOf(*view)};
    return takeBack;
  }
  if (!hasRequest(*pod) || (verdict && preparations::requestStands(*view, *verdict))) return std::nullopt;
  const bool anothersDrain = view && view->node().record && view->record() == nullptr;
  return anothersDrain || (detached && !attachable) ? std::nullopt : std::optional(TakeBack{{WithdrawRequest, pod}});
}

void PodPatcher::review(const PodPtr& pod, Wakeups& wakeups) {
  // The end of its eviction wakes the node.
  if (evictor_.inFlight(pod->uid) != nullptr || !takeBackOf(pod, wakeups)) return;
  if (!service_.podWrites.isDue(*pod, now(), wakeups.alarm)) return;
  lines_[pod->ns()].waiting[pod->uid] = pod;
  mayAdvance_.insert(pod->ns());
}

void PodPatcher::sendTakeBacks() {
  for (const std::string& ns : std::exchange(mayAdvance_, {})) {
    Line& line = lines_.at(ns);
    while (line.inFlight < kMostTakeBacksAtOnce && !line.waiting.empty()) {
      const PodPtr queued = line.waiting.extract(line.waiting.begin()).mapped();
      // Any change since it was lined up has had it reviewed again, or is about to.
      const PodPtr pod = service_.cluster.pods().find(queued->node, queued->uid);
      Wakeups unused;
      std::optional<TakeBack> takeBack = pod ? takeBackOf(pod, unused) : std::nullopt;
      if (!takeBack || evictor_.inFlight(pod->uid) != nullptr || !service_.podWrites.isDue(*pod, now(), unused.alarm))
        continue;
      if (takeBack->timeout && service_.podWrites.of(*pod).kind != model::PodPatch::Kind::Attach) {
        tell(Notice::Kind::SurgeTimedOut, *pod, takeBack->timeout->cause);
        service_.podWrites.surgeTimedOut(*pod, std::move(*takeBack->timeout));
      }
      ++line.inFlight;
      send(std::move(takeBack->patch));
    }
    if (line.inFlight == 0) lines_.erase(ns);
  }
}

bool PodPatcher::isStillTakenBack(const model::PodPatch& patch) const {
  Wakeups unused;
  const std::optional<TakeBack> takeBack = takeBackOf(patch.pod, unused);
  return takeBack && takeBack->patch.kind == patch.kind;
}

void PodPatcher::finished(const model::PodPatch& patch, const model::Outcome& outcome) {
  using enum model::PodPatch::Kind;
  const model::Pod& pod = *patch.pod;
  if (patch.takesBack()) {
    --lines_.at(pod.ns()).inFlight;
    mayAdvance_.insert(pod.ns());
  }
  const bool wasOwn = service_.podWrites.of(pod).sent > 1;
  if (service_.podWrites.finished(patch, outcome, now())) {
    const char* effect = patch.kind == Detach ? "it goes with no surge" : "it goes with no handshake";
    if (patch.takesBack()) effect = "its annotations cannot be taken back";
    tell(Notice::Kind::PodPatchRefused, pod,
         fmt::format("the pod cannot be patched, so {}: {}", effect, outcome.message));
  }
  if (outcome.kind != model::Outcome::Kind::Done) return;
  if (patch.kind == Detach) {
    tell(Notice::Kind::PodDetached, pod,
         "surge: it is detached from its ReplicaSet, so that its replacement starts first");
  } else if (patch.kind == RequestEviction) {
    tell(Notice::Kind::EvictionRequested, pod,
         fmt::format("handshake: it is evicted once {} is {}, or at {}", model::names::kEvictionReady, patch.requestId,
                     model::formatTimestamp(patch.deadline)));
  } else if (patch.kind == Attach && wasOwn) {
    // A forgery must not buy a log line.
    tell(Notice::Kind::PodAttached, pod, "surge: it stays, and is attached to its ReplicaSet again");
  }
}

void PodPatcher::tell(Notice::Kind kind, const model::Pod& pod, std::string message) {
  const TrackedNode* tracked = service_.cluster.node(pod.node);
  const model::Record* record = tracked == nullptr ? nullptr : service_.cluster.ownRecord(*tracked->node);
  outbox_.notices.push_back({kind, pod.node, record == nullptr ? "" : record->policy, std::move(message),
                             model::Eviction{pod.ns(), pod.name, pod.uid}});
}

}  // namespace draino::drain
