// How far the policies in an `after` have got.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "view/service_view.hpp"

namespace draino::drain {

/// The ids of the policies in its `after`.
std::vector<std::string> predecessorsOf(const policy::Policy& policy);

/// Why `later` cannot go after this policy yet, whose soak aside. It reads on from "which". `earlier` may be null.
std::string whyNotAfter(const ServiceView& view, const BoundPolicy* earlier, const BoundPolicy& later);

/// Empty without a soak, or if no turn has settled.
std::optional<model::WallTime> endOfLastSoak(const ServiceView& view, const BoundPolicy& policy);

/// Whether the node has had another roll since the last turn of `earlier`, which then tested that one and not the
/// present.
bool hasRolledSince(const ServiceView& view, const model::Node& node, const BoundPolicy& earlier,
                    const BoundPolicy& later);

inline constexpr const char* kStillHasLastRoll = "still has the last roll; give it the new one too";

}  // namespace draino::drain
