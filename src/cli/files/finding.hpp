// Reports errors and warnings at their place in the user's file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "draino/cli/run.hpp"
#include "draino/yaml/node.hpp"
#include "draino/yaml/source.hpp"
#include "files/input.hpp"

namespace draino::cli {

/// An error or warning, placed in the file that the user edits. Its text is printable.
struct Finding {
  enum class Severity : std::uint8_t { Error, Warning };

  Severity severity = Severity::Error;
  std::string file;
  /// From 1. Zero if the finding has no position.
  std::size_t line = 0;
  std::size_t column = 0;
  std::string message;
  std::string fix;
  /// The line, or part of a long one, cut in two at the column.
  std::string before;
  std::string after;

  bool isError() const { return severity == Severity::Error; }
};

Finding findingAt(const InputFile& file, const yaml::Fault& fault,
                  Finding::Severity severity = Finding::Severity::Error);

/// `file:line:column: error: message`, the line with a caret, and the fix.
void printFinding(const Finding& finding, const Console& console);
/// Adds the lists `errors` and `warnings` to a map.
void addFindingsAsJson(const std::vector<Finding>& findings, yaml::Node& map);

}  // namespace draino::cli
