// The entry point of the draino service.
#pragma once

#include <string>
#include <vector>

namespace draino::service {

/// Runs the service until SIGTERM or SIGINT. Returns the exit status: 0, 1 if it cannot start, or 2 for wrong usage.
int run(const std::vector<std::string>& args);

}  // namespace draino::service
