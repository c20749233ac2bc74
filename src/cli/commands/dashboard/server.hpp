// The dashboard's HTTP server.
#pragma once

#include <memory>

#include "commands/dashboard/feed.hpp"

namespace draino::cli::dashboard {

/// Serves the page's files and the feed's documents on 127.0.0.1, from threads of its own, until the process ends.
/// Returns the port, which with 0 is any free one.
model::Result<int> serve(int port, std::shared_ptr<Feed> feed);

}  // namespace draino::cli::dashboard
