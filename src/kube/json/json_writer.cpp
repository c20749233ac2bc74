#include "draino/kube/json_writer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

/// Controls, line separators and bidirectional overrides. RapidJSON's writer would pass most of them, and stray bytes.
bool upsetsTerminals(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

void appendQuoted(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const model::Rune rune = model::firstRune(text);
    if (rune.length == 0) {
      out += "\\ufffd";
    } else if (rune.code == '"' || rune.code == '\\') {
      out += {'\\', text.front()};
    } else if (rune.code == '\n') {
      out += "\\n";
    } else if (upsetsTerminals(rune.code)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(rune.code));
    } else {
      out += text.substr(0, rune.length);
    }
    text.remove_prefix(std::max<std::size_t>(rune.length, 1));
  }
  out += '"';
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
  appendQuoted(text_, text);
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  return std::isfinite(number) ? raw(fmt::format("{}", number)) : null();
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  text_ += json;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  return raw({&bracket, 1});
}

JsonWriter& JsonWriter::close(char bracket) {
  text_ += bracket;
  return *this;
}

void JsonWriter::separate() {
  if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') text_ += ',';
}

}  // namespace draino::kube
