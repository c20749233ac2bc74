// Makes the data that the dashboard's page shows.
#pragma once

#include <string>

#include "cluster/status_reader.hpp"

namespace draino::cli::dashboard {

/// The JSON that the page reads under /api/: `view`, `history`, `audit`, `label/KEY` and `node/NAME`.
model::Result<std::string> makeDocument(const std::string& name, const Invocation& call, Source& source,
                                        const StatusReading& reading);

/// For a tenant, making it means asking the service, so it is made less often.
inline bool isCostly(const std::string& name, const StatusReading& reading) {
  return name == "audit" || (name == "history" && reading.cluster() == nullptr);
}

}  // namespace draino::cli::dashboard
