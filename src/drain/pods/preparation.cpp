#include "pods/preparation.hpp"

#include <array>

#include "pods/availability.hpp"
#include "pods/preparations/handshake.hpp"
#include "pods/preparations/surge.hpp"
#include "pods/preparations/waits.hpp"

namespace draino::drain {
namespace {

struct PreparationRow {
  Preparation prepare;
  /// Why it is skipped although the owner asked for it, or empty.
  std::string (*skipped)(const NodeView& view, const PodVerdict& verdict) = nullptr;
  bool patchesPod = false;
};

/// In the order in which they are taken.
constexpr auto kPreparations = std::to_array<PreparationRow>({
    {preparations::finish},
    {preparations::last},
    {preparations::surge, preparations::whyNoSurge, true},
    {preparations::handshake, preparations::whyNoHandshake, true},
    {preparations::gang},
});

}  // namespace

std::optional<Pending> pendingPreparation(const NodeView& view, const PodVerdict& verdict) {
  if (verdict.pod->deleteBy || (verdict.planned && verdict.planned->outOfTime)) return std::nullopt;
  for (const PreparationRow& row : kPreparations) {
    if (row.patchesPod && !view.settings().allowPodPatch) continue;
    if (std::optional<Pending> pending = row.prepare(view, verdict)) return pending;
  }
  return std::nullopt;
}

std::string whyWorkloadKeeps(const NodeView& view, const PodVerdict& verdict) {
  std::string why = whyNotSpared(view, verdict);
  return why.empty() || preparations::willSurge(view, verdict) ? "" : std::move(why);
}

std::string skippedPreparations(const NodeView& view, const PodVerdict& verdict) {
  std::string text;
  for (const PreparationRow& row : kPreparations) {
    const std::string why = row.skipped == nullptr ? "" : row.skipped(view, verdict);
    if (!why.empty()) text += (text.empty() ? "" : "; ") + why;
  }
  return text;
}

}  // namespace draino::drain
