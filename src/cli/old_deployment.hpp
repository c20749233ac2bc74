#pragma once

#include <map>
#include <string>
#include <vector>

#include "draino/model/result.hpp"
#include "input.hpp"

namespace draino::cli {

/// How an instance of planetlabs/draino is started.
struct OldInstance {
  /// Empty if not known.
  std::string ns;
  /// Without the program's name.
  std::vector<std::string> args;
  std::map<std::string, std::string> environment;
};

/// From a manifest that holds exactly one Deployment of draino. Whatever the manifest does not spell out is an error.
model::Result<OldInstance> readOldDeployment(const InputFile& file);

}  // namespace draino::cli
