// Tells a file that is meant as a policy from other YAML.
#pragma once

#include <string_view>

#include "files/input.hpp"

namespace draino::cli {

/// Whether the file is meant to hold a policy, judged by its words alone, so that it need not be valid YAML.
bool showsSignsOfPolicy(const InputFile& file, std::string_view configName);

/// Whether it is one of the keys that say how an entry of `workloads` is moved.
bool isWorkloadKey(std::string_view key);

}  // namespace draino::cli
