// Reads the flags of planetlabs/draino from its Deployment or its command line.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/result.hpp"
#include "files/input.hpp"

namespace draino::cli {

/// How an instance of planetlabs/draino is started.
struct OldInstance {
  /// Empty if not known.
  std::string ns;
  /// Without the program's name.
  std::vector<std::string> args;
  std::map<std::string, std::string> environment;
};

inline bool isDrainoProgram(std::string_view word) {
  return !word.starts_with('-') && (word == "draino" || word.ends_with("/draino"));
}

/// A command line that was copied whole starts with the program, which would pass for a condition.
inline std::span<const std::string> withoutProgram(std::span<const std::string> words) {
  return words.subspan(!words.empty() && isDrainoProgram(words.front()) ? 1 : 0);
}

/// From a manifest that holds exactly one Deployment of draino. Whatever the manifest does not spell out is an error.
model::Result<OldInstance> readOldDeployment(const InputFile& file);

}  // namespace draino::cli
