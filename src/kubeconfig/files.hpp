// Reads the files that a kubeconfig is made of or refers to.
#pragma once

#include <filesystem>
#include <string>

#include "draino/model/result.hpp"

namespace draino::kubeconfig {

/// The text as UTF-8 with \n line ends, however it was saved. An error gives the cause without the path.
model::Result<std::string> readText(const std::filesystem::path& path);

/// Whether the path is known not to exist, as opposed to being out of reach.
bool isAbsent(const std::filesystem::path& path);

/// False too if it is out of reach.
bool isRegularFile(const std::filesystem::path& path);

}  // namespace draino::kubeconfig
