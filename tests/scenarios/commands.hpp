#pragma once

#include <string>

#include "stage.hpp"

namespace draino::scenarios {

/// Runs one line of a scenario: see README.md. Throws if it is malformed, or is a check that fails.
void runCommand(Stage& stage, const std::string& line);

}  // namespace draino::scenarios
