#include "files/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "draino/model/text.hpp"
#include "draino/yaml/source.hpp"

namespace draino::cli {
namespace {

model::Error cannotRead(std::string_view name, const std::error_code& cause) {
  return {fmt::format("cannot read {}: {}", model::printable(name, 1024), cause.message())};
}

}  // namespace

model::Result<InputFile> readInput(const std::string& path, std::istream& in, std::size_t maxMebibytes) {
  const std::string name = path == "-" ? "<stdin>" : model::printable(path, 1024);
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& stream = path == "-" ? in : file;
  if (stream.fail()) return cannotRead(name, {errno, std::generic_category()});

  std::string bytes;
  for (std::string chunk(std::size_t{64} * 1024, '\0'); stream;) {
    stream.read(chunk.data(), static_cast<std::streamsize>(chunk.size()));
    bytes.append(chunk, 0, static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > maxMebibytes << 20U)
      return model::Error{fmt::format("{} is larger than {} MiB", name, maxMebibytes)};
  }
  if (stream.bad()) return cannotRead(name, {errno, std::generic_category()});
  return InputFile{name, yaml::decode(bytes)};
}

model::Result<std::vector<std::string>> listInputs(const std::string& directory) {
  std::vector<std::string> paths;
  try {
    for (std::filesystem::recursive_directory_iterator entry(directory), end; entry != end; ++entry) {
      const std::string extension = model::lowerCase(entry->path().extension().string());
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if ((extension == ".yaml" || extension == ".yml" || extension == ".json") && entry->is_regular_file()) {
        paths.push_back(entry->path().string());
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    return cannotRead(error.path1().empty() ? directory : error.path1().string(), error.code());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace draino::cli
