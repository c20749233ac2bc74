// All that the agent reads of its machine, and does to it.
#pragma once

#include <string>

#include "draino/model/node.hpp"
#include "settings.hpp"

namespace draino::agent {

/// Empty if it cannot be read.
std::string readBootId(const Settings& settings);
/// Whether the sentinel file exists.
model::ConditionStatus lookForSentinel(const Settings& settings);
/// Whether the state file names this reboot.
bool isNoted(const Settings& settings, const std::string& reboot);
/// False, and logged, if the state file cannot be written.
bool note(const Settings& settings, const std::string& reboot);
/// Returns at once, and logs a failure.
void reboot(const Settings& settings);

}  // namespace draino::agent
