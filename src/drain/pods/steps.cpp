#include "pods/steps.hpp"

#include <array>

#include "pods/steps/handshake.hpp"
#include "pods/steps/surge.hpp"

namespace draino::drain {
namespace {

struct StepRow {
  EvictionStep step;
  /// Why the step is skipped although the owner asked for it, or empty.
  std::string (*skipped)(const NodeView& view, const PodVerdict& verdict);
};

/// In the order in which they are taken.
constexpr auto kEvictionSteps = std::to_array<StepRow>({
    {steps::surge, steps::whyNoSurge},
    {steps::handshake, steps::whyNoHandshake},
});

}  // namespace

std::optional<Pending> pendingStep(const NodeView& view, const PodVerdict& verdict) {
  if (!view.settings().allowPodPatch || verdict.pod->deleteBy) return std::nullopt;
  for (const StepRow& row : kEvictionSteps) {
    if (std::optional<Pending> pending = row.step(view, verdict)) return pending;
  }
  return std::nullopt;
}

std::string skippedSteps(const NodeView& view, const PodVerdict& verdict) {
  std::string text;
  for (const StepRow& row : kEvictionSteps) {
    const std::string why = row.skipped(view, verdict);
    if (!why.empty()) text += (text.empty() ? "" : "; ") + why;
  }
  return text;
}

}  // namespace draino::drain
