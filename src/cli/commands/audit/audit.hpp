// Gives the dashboard the result of `drainoctl audit`.
#pragma once

#include "cluster/source.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// What `drainoctl audit -o json` prints, with its notes.
model::Result<yaml::Node> readAuditAsJson(const Invocation& call, Source& source);

}  // namespace draino::cli
