// Reads the files and directories named on the command line.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "draino/model/result.hpp"

namespace draino::cli {

struct InputFile {
  /// For messages.
  std::string name;
  /// Already through yaml::decode.
  std::string text;
};

/// A file, or for `-` standard input.
model::Result<InputFile> readInput(const std::string& path, std::istream& in, std::size_t maxMebibytes = 16);

/// The .yaml, .yml and .json files under a directory, sorted. Hidden files and directories are left out.
model::Result<std::vector<std::string>> listInputs(const std::string& directory);

}  // namespace draino::cli
