#include "pods/preparations/handshake.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/model/names.hpp"

namespace draino::drain::preparations {
namespace {

struct EvictionRequest {
  std::string id;
  model::WallTime deadline;
};

std::string idOf(model::WallTime time) {
  return fmt::format("r{:x}", time.time_since_epoch().count());
}

/// Empty until the record has the pod. The pod's own annotations are not believed.
std::optional<EvictionRequest> requestOfDrain(const model::Record& record, const PodVerdict& verdict) {
  const auto asked = record.askedAt.find(verdict.pod->uid);
  if (asked == record.askedAt.end() && record.askedAt.size() < kMostAskedPods) return std::nullopt;
  const model::WallTime since = asked == record.askedAt.end() ? *record.drainStartedAt : asked->second;
  const model::WallTime end = since + *verdict.workload.handshake;
  const std::optional<model::WallTime> cut = verdict.planned ? verdict.planned->evictBy : std::nullopt;
  return EvictionRequest{idOf(*record.drainStartedAt), std::min(end, cut.value_or(end))};
}

/// With no record to keep it, a new leader takes the deadline from the pod, unless that is later than a new one.
EvictionRequest requestWithoutDrain(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  model::WallTime deadline = std::chrono::ceil<std::chrono::seconds>(view.now().wall + *verdict.workload.handshake);
  const std::string* shown = pod.annotations.find(model::names::kEvictionDeadline);
  std::optional<model::WallTime> known = view.podWrites().of(pod).deadline;
  if (!known && shown != nullptr) known = model::parseTimestamp(*shown);
  deadline = std::min(deadline, known.value_or(deadline));
  return {idOf(deadline), deadline};
}

std::string handshakeObstacle(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  if (!view.settings().allowPodPatch) return "the service runs without --allow-pod-patch";
  if (!view.node().ready()) return "its node is not Ready";
  if (pod.phase != model::PodPhase::Running) return "it is not running";
  if (verdict.purpose == Purpose::Drain && view.hasProgress() && view.progress().evictions.cameLate(pod.uid)) {
    return "it came after the drain began";
  }
  return view.podWrites().of(pod).handshakeRefusal;
}

}  // namespace

std::optional<Pending> handshake(const NodeView& view, const PodVerdict& verdict) {
  if (!verdict.workload.asks() || !handshakeObstacle(view, verdict).empty()) return std::nullopt;
  const bool inDrain = verdict.purpose == Purpose::Drain;
  std::optional<EvictionRequest> request;
  if (!inDrain) {
    request = requestWithoutDrain(view, verdict);
  } else if (view.record() != nullptr && view.record()->drainStartedAt) {
    request = requestOfDrain(*view.record(), verdict);
  }
  if (!request) {
    const std::string wait = model::formatDuration(*verdict.workload.handshake);
    return Pending{.reason = "handshake: it is asked first, and has up to " + wait, .needsRecord = true};
  }

  const model::PodAnnotations& annotations = verdict.pod->annotations;
  if (annotations.has(model::names::kEvictionReady, request->id)) return std::nullopt;
  if (view.passed(request->deadline)) return std::nullopt;
  const std::string deadline = model::formatTimestamp(request->deadline);
  Pending pending{
      fmt::format("handshake: waits for {}={}, until {}", model::names::kEvictionReady, request->id, deadline)};
  if (!annotations.has(model::names::kEvictionRequested, request->id) ||
      !annotations.has(model::names::kEvictionDeadline, deadline)) {
    pending.patch = {.kind = model::PodPatch::Kind::RequestEviction,
                     .pod = verdict.pod,
                     .requestId = request->id,
                     .deadline = request->deadline};
  }
  return pending;
}

std::string whyNoHandshake(const NodeView& view, const PodVerdict& verdict) {
  const std::string obstacle = verdict.workload.asks() ? handshakeObstacle(view, verdict) : "";
  return obstacle.empty() ? "" : "no handshake: " + obstacle;
}

bool requestStands(const NodeView& view, const PodVerdict& verdict) {
  if (!verdict.workload.asks()) return false;
  return verdict.purpose != Purpose::Drain || requestOfDrain(*view.record(), verdict).has_value();
}

}  // namespace draino::drain::preparations
