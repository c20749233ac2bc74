// Finds the workloads that lack ready pods during a policy's planned work.
#pragma once

#include "commands/dashboard/sources.hpp"
#include "commands/roll/work_reader.hpp"

namespace draino::cli::dashboard {

/// Those of the policy's namespace, and those that have or had a pod on the work's nodes. The worst come first.
model::Result<yaml::Node> shortWorkloadsAsJson(const Sources& sources, const WorkReading& work);

}  // namespace draino::cli::dashboard
