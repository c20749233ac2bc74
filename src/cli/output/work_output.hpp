// The words and the JSON for a policy's planned work, which `status` and `roll` share.
#pragma once

#include <string>

#include "draino/cli/run.hpp"
#include "draino/drain/roll_report.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// A bar, and such as `3 of 10`. A failed or skipped turn fills the bar with `+`.
std::string progressText(const drain::RollReport& work);
/// Such as `under way`. `hold` and `awaitsRelease` are those of a status::Policy.
std::string workStateText(const drain::RollReport& work, std::string_view hold, bool awaitsRelease);
/// For work that is halted or paused: why, and on a line of its own the command that goes on.
void printStop(const std::string& policy, const drain::RollReport& work, const Console& console);
/// Prints nothing if there are none. `more` were left out already.
void printGangs(const std::string& heading, const std::vector<drain::GangReport>& gangs, std::size_t more,
                const Console& console);
yaml::Node gangsAsJson(const std::vector<drain::GangReport>& gangs);

yaml::Node workAsJson(const std::string& policy, const drain::RollReport& work);

}  // namespace draino::cli
