// Helpers for text, above all for showing untrusted text safely.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace draino::model {

/// Untrusted text made safe for one line of a terminal, a log or a message: valid UTF-8, with control and
/// bidirectional characters and stray bytes escaped, and cut with "..." after about `maxBytes`.
std::string printable(std::string_view text, std::size_t maxBytes = 256);
/// A short printable excerpt in double quotes, for messages.
std::string quote(std::string_view text);
/// A JSON string that is valid UTF-8 and safe on a terminal. RapidJSON would pass stray bytes and most controls.
std::string quoteAsJson(std::string_view text);

struct Rune {
  char32_t code = 0;
  /// In bytes. Zero if the text does not start with valid UTF-8.
  std::size_t length = 0;
};

Rune firstRune(std::string_view text);

/// Without ASCII white space at either end. Still points into `text`, even when empty.
std::string_view trim(std::string_view text);
/// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
/// ASCII only.
std::string lowerCase(std::string_view text);

}  // namespace draino::model
