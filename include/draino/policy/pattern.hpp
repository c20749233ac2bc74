#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace re2 {
class RE2;
}

namespace draino::policy {

/// A regular expression that runs in linear time and bounded memory. Cheap to copy; thread-safe.
class Pattern {
 public:
  static model::Result<Pattern> compile(std::string_view text);

  /// Anywhere in the text, unless the pattern is anchored.
  bool foundIn(std::string_view text) const;
  const std::string& text() const;

 private:
  explicit Pattern(std::shared_ptr<const re2::RE2> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<const re2::RE2> compiled_;
};

/// Compiles one tenant's patterns: each only once, and only so many.
class PatternPool {
 public:
  model::Result<Pattern> get(std::string_view text);

 private:
  std::map<std::string, model::Result<Pattern>, std::less<>> patterns_;
};

}  // namespace draino::policy
