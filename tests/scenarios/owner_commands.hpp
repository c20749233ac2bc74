#pragma once

#include "stage.hpp"
#include "words.hpp"

namespace draino::scenarios {

// The commands and checks about surges, handshakes and volumes. Each returns whether the line is one of its own.
bool runOwnerCommand(Stage& stage, const Words& words);
bool runOwnerCheck(const Stage& stage, const Words& words);

}  // namespace draino::scenarios
