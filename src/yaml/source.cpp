#include "draino/yaml/source.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>

#include "draino/model/text.hpp"

namespace draino::yaml {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
/// A lone surrogate, which no valid UTF-8 has.
constexpr std::string_view kDamage = "\xed\xa0\x80";

bool startsRune(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80;
}
bool startsVisibleRune(char byte) {
  return startsRune(byte) && byte != ' ' && byte != '\t' && byte != '\n';
}

/// What follows the first damage is dropped, and kDamage stands in its place.
std::string fromUtf16(std::string_view bytes) {
  std::u16string units(bytes.size() / 2, u'\0');
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  if (units.front() != u'\ufeff') swab(bytes.data(), units.data(), static_cast<ssize_t>(2 * units.size()));
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    return text.append(kDamage);
  }
  return bytes.size() % 2 == 0 ? text : text.append(kDamage);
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
  const bool isUtf16 = bytes.starts_with("\xfe\xff") || bytes.starts_with("\xff\xfe");
  return isUtf16 ? withPlainLines(fromUtf16(bytes)) : withPlainLines(bytes);
}

std::optional<Fault> findEncodingFault(std::string_view text) {
  const char* fix = "save the file as UTF-8";
  if (text.substr(0, 2).find('\0') != std::string_view::npos) {
    return Fault{0, "the text seems to be UTF-16 without a byte order mark", fix};
  }
  if (text.ends_with(kDamage)) {
    return Fault{text.size() - kDamage.size(), "the text is not valid UTF-8 or UTF-16", fix};
  }
  return std::nullopt;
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
