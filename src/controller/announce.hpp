// Turns what the engine announces into a log line, a count and an Event.
#pragma once

#include "context.hpp"

namespace draino::controller {

/// Logs and counts the notice, and records it as an event on its pod or its node.
void announce(const Context& context, const drain::Notice& notice);

}  // namespace draino::controller
