// Has planned work prove its patch on a canary, and then on one wave at a time.
#pragma once

#include <fmt/format.h>

#include "claims/claim.hpp"
#include "draino/model/text.hpp"
#include "gates/gates.hpp"
#include "turns/waves.hpp"

namespace draino::drain::gates {

inline Reason soakOf(const Claim& claim, std::string_view subject, model::WallTime end) {
  return {Why::Soak, fmt::format("{} must stay well until {} (soak: {})", subject, model::formatTimestamp(end),
                                 model::formatDuration(claim.settings().soak))};
}

/// A notice brings no patch, so it is never a canary itself.
inline std::optional<Hold> canary(const NodeView& view, const Claim& claim) {
  const std::size_t left = canariesLeft(view, *claim.policy);
  const std::size_t out = view.used(Count::PatchTurns, claim.policy->id);
  if (left > 0 && out >= (claim.work().onlyDrains ? 1 : left))
    return Reason{Why::Canary, "the canary goes first, and has not settled"};
  const std::optional<model::WallTime> end = endOfCanarySoak(view, *claim.policy);
  if (!end || view.passed(*end)) return std::nullopt;
  return soakOf(claim, "the canary", *end);
}

/// This reads the node's wave, which QueueKey lacks. A queue has the present wave first, so what holds its first node
/// holds the others too. No wave waits for a node that is held: it is the order that finishes one before the next.
inline std::optional<Hold> wave(const NodeView& view, const Claim& claim) {
  const policy::Policy& settings = claim.settings();
  if (settings.waveLabel.empty()) return std::nullopt;
  const std::string own = settings.waveOf(view.node().labels);
  const std::size_t out = view.used(Count::WavesOut, claim.policy->id);
  const bool spansWaves = claim.turn.asksForAll() && claim.turn.gangs->demand.spansWaves;
  if (out > (spansWaves ? 0 : view.used(Count::WaveOut, startKey(claim.policy->id, own))))
    return Reason{Why::Wave, fmt::format("another wave is out (waveLabel: {})", settings.waveLabel)};
  const SettledTurns::OfWork& settled = proofOf(view, *claim.policy).turns;
  if (out > 0 || settings.soak == model::Duration::zero() || settled.empty()) return std::nullopt;
  const auto& [wellSince, last] = *settled.rbegin();
  if ((last == own && !spansWaves) || view.passed(wellSince + settings.soak)) return std::nullopt;
  return soakOf(claim, "the last wave", wellSince + settings.soak);
}

}  // namespace draino::drain::gates
