// Adds the flags that come from files and from the environment.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "draino/options/service_options.hpp"

/// Where flags come from besides the command line.
namespace draino::options {

/// Puts the lines of each `@file` in its place, less blank lines and comments.
model::Result<std::vector<std::string>> expandArgumentFiles(const std::vector<std::string>& args);

/// Gives each flag that `line` lacks the value of DRAINO_FLAG_NAME, unless that is empty. Lists have an item a line.
std::optional<model::Error> fillFromEnvironment(std::span<const Flag> flags, const Environment& env, CommandLine& line);

}  // namespace draino::options
