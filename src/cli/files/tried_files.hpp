// Reads the policies that a user wants to try out with -f.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/result.hpp"
#include "files/finding.hpp"

namespace draino::cli {

/// The ConfigMaps in the files of -f. `ns` is for those that name none. What is wrong in them goes to `findings`.
model::Result<std::vector<model::ConfigMap>> readTriedFiles(const Invocation& call, const std::string& ns,
                                                            const policy::Settings& settings,
                                                            std::vector<Finding>& findings);
options::Flag triedFileFlag();

}  // namespace draino::cli
