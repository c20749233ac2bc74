#include "draino/yaml/source.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "draino/model/text.hpp"

namespace draino::yaml {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool startsRune(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80;
}
bool startsVisibleRune(char byte) {
  return startsRune(byte) && byte != ' ' && byte != '\t' && byte != '\n';
}

/// A lone surrogate or half a unit becomes invalid UTF-8, which load() reports with its position. The library's checked
/// conversion would throw instead, and lose both the position and the rest of the text.
std::string fromUtf16(std::string_view bytes, bool bigEndian) {
  const auto unit = [&](std::size_t at) {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return static_cast<char16_t>(bigEndian ? first << 8U | second : second << 8U | first);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const std::array pair{unit(at), at + 3 < bytes.size() ? unit(at + 2) : u'\0'};
    if ((pair[0] & 0xfc00U) == 0xd800 && (pair[1] & 0xfc00U) == 0xdc00) {
      utf8::unchecked::utf16to8(pair.begin(), pair.end(), std::back_inserter(text));
      at += 2;
    } else {
      utf8::unchecked::append(pair[0], std::back_inserter(text));
    }
  }
  if (bytes.size() % 2 != 0) text += '\xff';
  return text;
}

std::string withPlainLines(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    // Files joined with cat have a mark at the start of each.
    if ((plain.empty() || plain.back() == '\n') && text.starts_with(kByteOrderMark)) {
      text.remove_prefix(kByteOrderMark.size());
      continue;
    }
    plain += text.front() == '\r' ? '\n' : text.front();
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return plain;
}

/// The bytes of source that make one character of a scalar, and whether that is other than white space.
struct SourceCharacter {
  std::size_t length;
  bool visible;
};

SourceCharacter nextSourceCharacter(std::string_view rest, char style) {
  if (style == '\'' && rest.starts_with("''")) return {2, true};
  if (style != '"' || rest.front() != '\\' || rest.size() < 2) return {1, startsVisibleRune(rest.front())};
  const std::size_t digits = rest[1] == 'x' ? 2 : rest[1] == 'u' ? 4 : rest[1] == 'U' ? 8 : 0;
  return {2 + digits, std::string_view("nrt \t\n").find(rest[1]) == std::string_view::npos};
}

struct Typography {
  std::string_view character;
  std::string_view name;
  std::string_view plain;
};

constexpr std::array<Typography, 11> kTypography{{
    {"\u201c", "typographic quote", "a straight quote (\")"},
    {"\u201d", "typographic quote", "a straight quote (\")"},
    {"\u201e", "typographic quote", "a straight quote (\")"},
    {"\u00ab", "typographic quote", "a straight quote (\")"},
    {"\u2018", "typographic quote", "a straight quote (')"},
    {"\u2019", "typographic quote", "a straight quote (')"},
    {"\u2013", "typographic dash", "a hyphen (-)"},
    {"\u2014", "typographic dash", "a hyphen (-)"},
    {"\u00a0", "no-break space", "a plain space"},
    {"\u202f", "no-break space", "a plain space"},
    {"\u200b", "zero-width space", "nothing"},
}};

}  // namespace

std::string decode(std::string_view bytes) {
  if (bytes.size() >= 2) {
    if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return withPlainLines(fromUtf16(bytes, true));
    if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return withPlainLines(fromUtf16(bytes, false));
  }
  return withPlainLines(bytes);
}

Position positionAt(std::string_view source, std::size_t offset) {
  const std::string_view before = source.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return {static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
          static_cast<std::size_t>(std::ranges::count_if(line, startsRune)) + 1};
}

std::size_t offsetAt(std::string_view source, Position position) {
  Position here;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (!startsRune(source[at])) continue;
    if (here.line == position.line && here.column == position.column) return at;
    here = source[at] == '\n' ? Position{here.line + 1, 1} : Position{here.line, here.column + 1};
  }
  return source.size();
}

std::string_view lineAt(std::string_view source, std::size_t offset) {
  const std::string_view rest = source.substr(source.substr(0, offset).rfind('\n') + 1);
  return rest.substr(0, rest.find('\n'));
}

// Indentation and folding change only white space, so the two texts are lined up by their other characters.
std::size_t offsetInScalar(std::string_view source, const Node& scalar, std::string_view prefix) {
  if (scalar.offset >= source.size()) return source.size();
  const char style = scalar.quoted ? source[scalar.offset] : ' ';
  std::size_t at = scalar.offset;
  if (style == '"' || style == '\'') ++at;
  if (style == '|' || style == '>') at = source.find('\n', at);

  const auto wanted = std::ranges::count_if(prefix, startsVisibleRune);
  const bool atEnd = wanted >= std::ranges::count_if(scalar.text, startsVisibleRune);
  if (atEnd && wanted == 0) return scalar.offset;
  for (std::ptrdiff_t seen = 0; at < source.size() && (!atEnd || seen < wanted);) {
    const SourceCharacter next = nextSourceCharacter(source.substr(at), style);
    if (next.visible && seen++ == wanted) break;
    at += next.length;
  }
  return std::min(at, source.size());
}

std::optional<Fault> findTypography(std::string_view text) {
  std::optional<Fault> first;
  for (const auto& [character, name, plain] : kTypography) {
    const std::size_t at = text.find(character);
    if (at == std::string_view::npos || (first && first->offset < at)) continue;
    const auto code = static_cast<std::uint32_t>(model::firstRune(character).code);
    first = Fault{at, fmt::format("found a {} (U+{:04X})", name, code), fmt::format("replace it with {}", plain)};
  }
  return first;
}

}  // namespace draino::yaml
