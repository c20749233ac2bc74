#include "draino/policy/pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kLongestPattern = 1024;
constexpr std::size_t kMostPatterns = 64;
constexpr std::int64_t kPatternMemory = std::int64_t{128} * 1024;

}  // namespace

model::Result<Pattern> Pattern::compile(std::string_view text) {
  if (text.size() > kLongestPattern) {
    return model::Error{fmt::format("the regular expression is longer than {} bytes", kLongestPattern)};
  }
  re2::RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(kPatternMemory);
  auto compiled = std::make_shared<const re2::RE2>(std::string(text), options);
  if (!compiled->ok()) return model::Error{"invalid regular expression: " + model::printable(compiled->error(), 120)};
  return Pattern(std::move(compiled));
}

bool Pattern::foundIn(std::string_view text) const {
  return re2::RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

const std::string& Pattern::text() const {
  return compiled_->pattern();
}

model::Result<Pattern> PatternPool::get(std::string_view text) {
  if (const auto found = patterns_.find(text); found != patterns_.end()) return found->second;
  if (patterns_.size() == kMostPatterns) {
    return model::Error{fmt::format("there are more than {} different regular expressions", kMostPatterns)};
  }
  return patterns_.emplace(text, Pattern::compile(text)).first->second;
}

}  // namespace draino::policy
