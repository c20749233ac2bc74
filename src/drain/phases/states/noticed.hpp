// A notice that is short of time takes a node over from the planned work that is draining it.
#pragma once

#include "claims/arbiter.hpp"
#include "gates/short_of_time.hpp"
#include "phases/decision.hpp"
#include "phases/patches.hpp"

namespace draino::drain::phases {

/// That drain would take its pods' whole time, or give the node back.
inline std::optional<Decision> noticed(const NodeView& view, const Claims& claims) {
  const Claim* notice = kindOf(*view.record()) == ClaimKind::Planned ? noticeOver(claims, *view.record()) : nullptr;
  if (notice == nullptr || notice->settings().skipDrain || !isShortOfTime(view, *notice)) return std::nullopt;
  Decision decision{*notice,
                    {Why::Evicting, "draining for " + notice->firedText()},
                    drainPatch(view, *notice, transferPatch(view, *notice))};
  return heldBy(view, *notice, *decision.patch) ? std::nullopt : std::optional(std::move(decision));
}

}  // namespace draino::drain::phases
