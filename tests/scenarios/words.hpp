#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::scenarios {

using Words = std::vector<std::string>;

inline std::pair<std::string, std::string> cutAt(const std::string& text, char separator) {
  const std::size_t at = std::min(text.find(separator), text.size());
  return {text.substr(0, at), text.substr(std::min(at + 1, text.size()))};
}

inline std::string joinFrom(const Words& words, std::ptrdiff_t first) {
  return fmt::format("{}", fmt::join(words.begin() + first, words.end(), " "));
}

inline Words expand(const std::string& range) {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) return {range};
  const std::size_t digits = range.find_last_not_of("0123456789", dots - 1) + 1;
  Words names;
  for (int number = std::stoi(range.substr(digits)); number <= std::stoi(range.substr(dots + 2)); ++number) {
    names.push_back(range.substr(0, digits) + std::to_string(number));
  }
  return names;
}

inline model::Duration duration(const std::string& text) {
  return *model::parseDuration(text);
}

inline void expectText(const std::string& actual, const std::string& expected) {
  const bool absent = expected.starts_with('!');
  if ((actual.find(expected.substr(absent ? 1 : 0)) == std::string::npos) != absent) {
    throw std::runtime_error("it says: " + actual);
  }
}

}  // namespace draino::scenarios
