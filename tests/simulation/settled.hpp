// Judges the cluster once the writes have ended.
#pragma once

#include "contract.hpp"

namespace draino::sim {

/// Whether nothing is left for the service to do: each bad node is drained or held for a true reason, each healthy
/// one is released, and the nodes' conditions and the tenants' status say so.
Verdict checkSettled(const Stage& stage, const View& truth);

/// Such a drain rightly acts now and then, although all has settled.
bool anyDrainRetriesForEver(const Stage& stage, const View& truth);
/// Whether a node waits for one policy's room while another could drain it. By a wrong clock, a new process may find
/// the first within its drainBuffer, and rightly let the other start.
bool anyNodeIsContested(const View& truth);

}  // namespace draino::sim
