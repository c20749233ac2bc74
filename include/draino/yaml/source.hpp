// Decodes a file's text, and finds lines and columns in it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "draino/yaml/node.hpp"

namespace draino::yaml {

/// Something wrong at a byte of the source.
struct Fault {
  std::size_t offset = 0;
  std::string message;
  std::string fix;
};

/// A file as people save it (UTF-8, or UTF-16 with a byte order mark; any line ends), as UTF-8 with LF.
std::string decode(std::string_view bytes);
/// Why the output of `decode` is not the file's text: UTF-16 that is damaged, or has no mark. `load` checks this too.
std::optional<Fault> findEncodingFault(std::string_view text);

/// From 1, in characters.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;
};

Position positionAt(std::string_view source, std::size_t offset);
std::size_t offsetAt(std::string_view source, Position position);
/// The line that holds the offset, without its end.
std::string_view lineAt(std::string_view source, std::size_t offset);
/// Where in the source the scalar's text goes on after `prefix`, whatever its quoting, indentation and folding.
std::size_t offsetInScalar(std::string_view source, const Node& scalar, std::string_view prefix);

/// The first typographic quote, dash or space: what a word processor makes of YAML's punctuation.
std::optional<Fault> findTypography(std::string_view text);

}  // namespace draino::yaml
