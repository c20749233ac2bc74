#pragma once

#include "stage.hpp"
#include "words.hpp"

/// The commands about planned work and repairs. Each function returns false if the command is not one of its own.
namespace draino::scenarios {

bool runMaintenanceCheck(Stage& stage, const Words& words);
bool runMaintenanceCommand(Stage& stage, const Words& words);

}  // namespace draino::scenarios
