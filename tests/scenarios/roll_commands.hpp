#pragma once

#include "stage.hpp"
#include "words.hpp"

namespace draino::scenarios {

/// The commands about settling and halts. Each function returns false if the command is not one of its own.
bool runRollCheck(const Stage& stage, const Words& words);
bool runRollCommand(Stage& stage, const Words& words);

}  // namespace draino::scenarios
