// The dashboard's HTTP server.
#pragma once

#include <memory>
#include <string>

#include "commands/dashboard/feed.hpp"

namespace draino::cli::dashboard {

/// Serves the page's files and the feed's documents on 127.0.0.1, from threads of its own, until the process ends.
/// Port 0 is any free one. Returns the page's address, which holds a secret token.
model::Result<std::string> serve(int port, std::shared_ptr<Feed> feed);

}  // namespace draino::cli::dashboard
