// Regular expressions that are safe to take from a tenant.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace draino::policy {

/// A regular expression whose memory, and whose time for each byte of text, are in proportion to its steps. Until its
/// first use it holds only its own text. Cheap to copy; thread-safe.
class Pattern {
 public:
  /// Anywhere in the text, unless the pattern is anchored.
  bool foundIn(std::string_view text) const;
  /// The same, for a name that is asked about again and again: an answer that may have been costly is remembered.
  bool foundInName(std::string_view name) const;
  const std::string& text() const;
  std::size_t steps() const;
  /// Steps times bytes, over every match that this thread has run. At worst, 256 take a microsecond.
  static std::size_t work();

 private:
  friend class PatternPool;
  struct Program;
  class Answers;

  explicit Pattern(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  std::shared_ptr<const Program> program_;
};

/// Hands out one ConfigMap's patterns, and bounds what they cost together. A step is an instruction of the compiled
/// program: about one for each character, once repeats such as `{20}` are written out.
class PatternPool {
 public:
  /// Of all the different patterns. This bounds the time to compile them, and their memory.
  static constexpr std::size_t kMostSteps = 4096;
  /// Of those that run over a whole grant, counted at each use.
  static constexpr std::size_t kMostScanSteps = 1536;

  /// The admin's flags are not `budgeted`: only each single pattern is bounded.
  explicit PatternPool(bool budgeted = true);

  /// `scans` is how often this use runs the pattern on every node or pod of a grant.
  model::Result<Pattern> get(std::string_view text, std::size_t scans);

 private:
  model::Result<Pattern> measure(std::string_view text);

  bool budgeted_;
  std::map<std::string, model::Result<Pattern>, std::less<>> patterns_;
  std::shared_ptr<Pattern::Answers> answers_;
  std::size_t steps_ = 0;
  std::size_t scanSteps_ = 0;
};

}  // namespace draino::policy
