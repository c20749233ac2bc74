#pragma once

#include "draino/yaml/node.hpp"
#include "source.hpp"

namespace draino::cli {

/// What `drainoctl audit -o json` prints, with its notes.
model::Result<yaml::Node> readAuditAsJson(const Invocation& call, Source& source);

}  // namespace draino::cli
