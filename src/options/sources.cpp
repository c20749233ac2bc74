#include "sources.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "draino/model/text.hpp"
#include "draino/yaml/source.hpp"

namespace draino::options {
namespace {

constexpr std::size_t kLargestArgumentFile = std::size_t{256} * 1024;

std::vector<std::string> filledLines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view raw : model::split(text, '\n')) {
    const std::string_view line = model::trim(raw);
    if (!line.empty() && !line.starts_with('#')) lines.emplace_back(line);
  }
  return lines;
}

model::Result<std::vector<std::string>> readArgumentFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kLargestArgumentFile + 1, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.is_open() || file.bad()) {
    return model::Error{
        fmt::format("cannot read @{}: {}", model::printable(path), std::generic_category().message(errno))};
  }
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.size() > kLargestArgumentFile) {
    return model::Error{fmt::format("@{} is larger than {} KiB", model::printable(path), kLargestArgumentFile / 1024)};
  }
  const std::string text = yaml::decode(bytes);
  if (const auto fault = yaml::findEncodingFault(text)) {
    return model::Error{fmt::format("cannot read @{}: {}; {}", model::printable(path), fault->message, fault->fix)};
  }
  return filledLines(text);
}

std::string variableFor(const Flag& flag) {
  std::string name = "DRAINO_";
  for (const char c : flag.name) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

}  // namespace

model::Result<std::vector<std::string>> expandArgumentFiles(const std::vector<std::string>& args) {
  std::vector<std::string> expanded;
  for (const std::string& arg : args) {
    const auto lines = arg.starts_with('@') ? readArgumentFile(arg.substr(1)) : std::vector{arg};
    if (!lines) return lines.error();
    expanded.insert(expanded.end(), lines->begin(), lines->end());
  }
  return expanded;
}

std::optional<model::Error> fillFromEnvironment(std::span<const Flag> flags, const Environment& env,
                                                CommandLine& line) {
  for (const Flag& flag : flags) {
    const std::string text(model::trim(env(variableFor(flag)).value_or("")));
    if (text.empty() || line.values.contains(flag.name)) continue;
    if (flag.shape != Flag::Shape::Switch) {
      line.values[flag.name] = flag.shape == Flag::Shape::List ? filledLines(text) : std::vector{text};
    } else if (const auto on = parseSwitchValue(text)) {
      line.values[flag.name] = {*on ? "true" : "false"};
    } else {
      return model::Error{variableFor(flag) + ": " + on.error().message};
    }
  }
  return std::nullopt;
}

}  // namespace draino::options
