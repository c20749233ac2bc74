// Whether planned work goes on with pods that are not known to fit elsewhere.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "pods/filters.hpp"

namespace draino::drain {

/// From best to worst.
enum class Misfit : std::uint8_t {
  /// Its replacement waits for an autoscaler or for the node, and the drain ends meanwhile.
  StaysPending,
  /// The drain starts, but ends only once an autoscaler or a person has made room.
  NeedsNewNode,
  HoldsNode,
};

/// Judges the pods of one planned drain that do not fit, one after another.
class Misfits {
 public:
  explicit Misfits(const NodeView& view) : view_(view) {}

  /// With `surges`, its replacement starts first.
  Misfit judge(const PodVerdict& verdict, bool surges);

 private:
  const NodeView& view_;
  /// By workload, the pods so far whose replacements stay Pending.
  std::map<std::string, int> pending_;
};

inline bool isMisfit(const capacity::PodPlacement& placed) {
  return placed.verdict == capacity::Verdict::No || placed.verdict == capacity::Verdict::Unknown;
}

/// The worst that the placement means for the claim's drain. A fault's pods stay Pending, unless it needs room.
Misfit worstMisfit(const NodeView& view, const Claim& claim, const capacity::Placement& placement);

}  // namespace draino::drain
