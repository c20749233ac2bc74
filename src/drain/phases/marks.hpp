// The labels, annotations and taint that follow from a record.
#pragma once

#include "phases/decision.hpp"

namespace draino::drain {

bool isOutdatedTaint(const model::Taint& taint);
/// Has the patch put the taint `draino/outdated` on the node, or take it off.
void setOutdatedTaint(const NodeView& view, bool wanted, model::NodePatch& patch);
bool hasOwnOutdatedTaint(const NodeView& view);

/// Whether the record should say that the service keeps load balancers off the node.
bool excludesFromLoadBalancers(const NodeView& view, const model::Record& record);

/// Adds to the patch what follows from the record that it writes: the step, the labels, annotations and taint that come
/// and go with it, and the end of a request. No phase need think of these.
void matchMarksToRecord(const NodeView& view, model::NodePatch& patch);

}  // namespace draino::drain
