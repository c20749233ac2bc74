#pragma once

#include <string>

#include "draino/status/view.hpp"
#include "source.hpp"

namespace draino::cli {

/// From the whole cluster if the user may read it, else from the current namespace's draino/status. With a `node`, the
/// view has that one alone, even if it is healthy.
model::Result<status::View> readStatusView(const Invocation& call, Source& source, const std::string& node);

}  // namespace draino::cli
