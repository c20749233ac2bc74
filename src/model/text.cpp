#include "draino/model/text.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <cstdint>

namespace draino::model {
namespace {

/// Controls, and the invisible characters that reorder or break a line.
bool disturbsDisplay(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200b || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;
}

std::string escapeRune(char32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  const auto number = static_cast<std::uint32_t>(code);
  return code < 0x80 ? fmt::format("\\x{:02x}", number) : fmt::format("\\u{:04x}", number);
}

}  // namespace

Rune firstRune(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  constexpr std::size_t kLongestRune = 4;
  const std::string_view head = text.substr(0, kLongestRune);
  if (utf8::find_invalid(head.begin(), head.end()) == head.begin()) return {};
  const auto* end = head.begin();
  const char32_t code = utf8::unchecked::next(end);
  return {code, static_cast<std::size_t>(end - head.begin())};
}

std::string printable(std::string_view text, std::size_t maxBytes) {
  std::string shown;
  while (!text.empty()) {
    if (shown.size() >= maxBytes) return shown + "...";
    const Rune rune = firstRune(text);
    if (rune.length == 0) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (disturbsDisplay(rune.code)) {
      shown += escapeRune(rune.code);
    } else {
      shown += text.substr(0, rune.length);
    }
    text.remove_prefix(rune.length == 0 ? 1 : rune.length);
  }
  return shown;
}

std::string quote(std::string_view text) {
  return '"' + printable(text, 80) + '"';
}

std::string quoteAsJson(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const Rune rune = firstRune(text);
    if (rune.length == 0) {
      quoted += "\\ufffd";
    } else if (rune.code == '"' || rune.code == '\\' || rune.code == '\n') {
      quoted += {'\\', rune.code == '\n' ? 'n' : text.front()};
    } else if (disturbsDisplay(rune.code)) {
      quoted += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(rune.code));
    } else {
      quoted += text.substr(0, rune.length);
    }
    text.remove_prefix(rune.length == 0 ? 1 : rune.length);
  }
  quoted += '"';
  return quoted;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  while (!text.empty() && kSpace.find(text.front()) != std::string_view::npos) text.remove_prefix(1);
  while (!text.empty() && kSpace.find(text.back()) != std::string_view::npos) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string lowerCase(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

}  // namespace draino::model
