#pragma once

#include <vector>

#include "draino/drain/actions.hpp"
#include "world.hpp"

namespace draino::drain {

/// Each takes the node as it was before the patch.
void noticePatchSent(const TrackedNode& tracked, const model::NodePatch& patch, std::vector<Notice>& notices);
void noticePatchFailed(const TrackedNode& tracked, const model::NodePatch& patch, std::vector<Notice>& notices);
void noticePatchApplied(const World& world, const TrackedNode& tracked, const model::Node& after,
                        std::vector<Notice>& notices);

/// For a drain whose success was withheld while it waited for a pod.
void noticeSuccess(const World& world, const TrackedNode& tracked, const NodeReport& report,
                   std::vector<Notice>& notices);
/// Tells of a hold when it begins or its cause changes.
void noticeReport(const NodeReport& before, const NodeReport& after, std::vector<Notice>& notices);
Notice::Kind evictionNotice(const model::Eviction& eviction, const model::Outcome& outcome);

}  // namespace draino::drain
