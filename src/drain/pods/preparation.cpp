#include "pods/preparation.hpp"

#include <array>

#include "pods/availability.hpp"
#include "pods/preparations/handshake.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain {
namespace {

struct PreparationRow {
  Preparation prepare;
  /// Why it is skipped although the owner asked for it, or empty.
  std::string (*skipped)(const NodeView& view, const PodVerdict& verdict);
};

/// In the order in which they are taken.
constexpr auto kPreparations = std::to_array<PreparationRow>({
    {preparations::surge, preparations::whyNoSurge},
    {preparations::handshake, preparations::whyNoHandshake},
});

}  // namespace

std::optional<Pending> pendingPreparation(const NodeView& view, const PodVerdict& verdict) {
  if (!view.settings().allowPodPatch || verdict.pod->deleteBy || (verdict.planned && verdict.planned->outOfTime))
    return std::nullopt;
  for (const PreparationRow& row : kPreparations) {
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
    const std::string why = row.skipped(view, verdict);
    if (!why.empty()) text += (text.empty() ? "" : "; ") + why;
  }
  return text;
}

}  // namespace draino::drain
