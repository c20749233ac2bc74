#include "draino/policy/pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <bitset>
#include <mutex>
#include <vector>

#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kLongestPattern = 1024;
constexpr std::size_t kMostPatterns = 64;
constexpr std::size_t kMostStepsOfFlag = 16384;
/// Parsing `\pL` or a wide range goes through Unicode's tables, however small the program comes out.
constexpr std::size_t kStepsPerUnicodePart = 32;
/// Steps times bytes. A match below this takes a few microseconds at worst.
constexpr std::size_t kCheapMatch = 2048;
constexpr std::size_t kMostAnswerBytes = std::size_t{256} * 1024;
/// A compiled program takes about 2 KiB. Past this many, one that runs only on the pods of drains is not kept.
constexpr std::size_t kMostKeptPrograms = 8;

thread_local std::size_t workOfThread = 0;

bool isPastAscii(char byte) {
  return static_cast<unsigned char>(byte) > 0x7f;
}

std::size_t stepsToParse(std::string_view text) {
  std::size_t unicodeParts = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const bool startsRune = static_cast<unsigned char>(text[at]) >= 0xc0;
    if (startsRune || rest.starts_with("\\p") || rest.starts_with("\\P") || rest.starts_with("\\x{")) ++unicodeParts;
  }
  return text.size() + unicodeParts * kStepsPerUnicodePart;
}

/// The memory allowed holds a program of `steps`, and no cache of states to speak of: RE2 then matches without one.
std::unique_ptr<const re2::RE2> compileWithin(const std::string& text, std::size_t steps) {
  re2::RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(static_cast<std::int64_t>(1024 + 32 * steps));
  // Labels and names are ASCII, and in UTF-8 each `.` would take eight steps.
  const bool ascii = std::ranges::none_of(text, isPastAscii) && text.find("\\x{") == std::string::npos;
  if (ascii) options.set_encoding(re2::RE2::Options::EncodingLatin1);
  return std::make_unique<const re2::RE2>(text, options);
}

/// In `(.?){500}` each part can be followed by any later one, and so all of them are tried at every byte.
std::size_t stepsToBranch(const re2::RE2& compiled) {
  std::vector<int> byPowerOfTwo;
  compiled.ProgramFanout(&byPowerOfTwo);
  std::size_t steps = 0;
  for (std::size_t power = 1; power < byPowerOfTwo.size(); ++power) {
    steps += static_cast<std::size_t>(byPowerOfTwo[power]) << (power - 1);
  }
  return steps;
}

model::Error tooManySteps(std::string_view which, std::size_t most) {
  return {
      fmt::format("{} are too large: together they may take {} steps, about one for each character once "
                  "repeats such as {{20}} are written out (+ and * cost less)",
                  which, most)};
}

}  // namespace

/// What the patterns of one pool have made of each name.
class Pattern::Answers {
 public:
  template <class Match>
  bool find(std::string_view name, std::size_t pattern, Match match) {
    const std::lock_guard lock(mutex_);
    auto entry = byName_.find(name);
    if (entry == byName_.end()) {
      if (bytes_ > kMostAnswerBytes) {
        byName_.clear();
        bytes_ = 0;
      }
      entry = byName_.emplace(name, Answer()).first;
      bytes_ += name.size() + sizeof(*entry);
    }
    Answer& answer = entry->second;
    if (!answer.asked[pattern]) answer.found[pattern] = match();
    answer.asked[pattern] = true;
    return answer.found[pattern];
  }

 private:
  struct Answer {
    std::bitset<kMostPatterns> asked;
    std::bitset<kMostPatterns> found;
  };

  std::mutex mutex_;
  std::map<std::string, Answer, std::less<>> byName_;
  std::size_t bytes_ = 0;
};

struct Pattern::Program {
  std::string text;
  std::size_t steps = 0;
  std::shared_ptr<Answers> answers;
  /// Among the patterns of its pool.
  std::size_t index = 0;
  mutable bool kept = false;
  mutable std::once_flag firstUse;
  mutable std::unique_ptr<const re2::RE2> compiled;
};

bool Pattern::foundIn(std::string_view text) const {
  const Program& program = *program_;
  workOfThread += program.steps * text.size();
  if (!program.kept)
    return re2::RE2::PartialMatch({text.data(), text.size()}, *compileWithin(program.text, program.steps));
  std::call_once(program.firstUse, [&] { program.compiled = compileWithin(program.text, program.steps); });
  return re2::RE2::PartialMatch({text.data(), text.size()}, *program.compiled);
}

bool Pattern::foundInName(std::string_view name) const {
  if (program_->kept && program_->steps * name.size() <= kCheapMatch) return foundIn(name);
  return program_->answers->find(name, program_->index, [&] { return foundIn(name); });
}

std::size_t Pattern::steps() const {
  return program_->steps;
}

std::size_t Pattern::work() {
  return workOfThread;
}

const std::string& Pattern::text() const {
  return program_->text;
}

PatternPool::PatternPool(bool budgeted) : budgeted_(budgeted), answers_(std::make_shared<Pattern::Answers>()) {}

model::Result<Pattern> PatternPool::get(std::string_view text, std::size_t scans) {
  auto found = patterns_.find(text);
  if (found == patterns_.end()) {
    if (patterns_.size() == kMostPatterns) {
      return model::Error{fmt::format("there are more than {} different regular expressions", kMostPatterns)};
    }
    found = patterns_.emplace(text, measure(text)).first;
  }
  const model::Result<Pattern>& pattern = found->second;
  if (pattern) pattern->program_->kept |= !budgeted_ || scans > 0 || pattern->program_->index < kMostKeptPrograms;
  if (!pattern || !budgeted_ || scans == 0) return pattern;
  scanSteps_ += scans * pattern->program_->steps;
  if (scanSteps_ <= kMostScanSteps) return pattern;
  return tooManySteps("counted at each use, the regular expressions of nodeLabelExpr and recyclePods", kMostScanSteps);
}

model::Result<Pattern> PatternPool::measure(std::string_view text) {
  if (text.size() > kLongestPattern) {
    return model::Error{fmt::format("the regular expression is longer than {} bytes", kLongestPattern)};
  }
  const std::size_t most = budgeted_ ? kMostSteps : kMostStepsOfFlag;
  if (!budgeted_) steps_ = 0;
  // Once one is refused, no other is compiled.
  const auto refuse = [&] {
    steps_ = most + 1;
    return tooManySteps("the regular expressions", most);
  };
  const auto program = std::make_shared<Pattern::Program>();
  program->text = text;
  program->steps = stepsToParse(text);
  if (steps_ + program->steps > most) return refuse();
  const auto trial = compileWithin(program->text, most);
  if (trial->error_code() == re2::RE2::ErrorPatternTooLarge) return refuse();
  if (trial->ok()) program->steps = std::max(program->steps, static_cast<std::size_t>(trial->ProgramSize()));
  if (trial->ok() && budgeted_) program->steps = std::max(program->steps, stepsToBranch(*trial));
  steps_ += program->steps;
  if (!trial->ok()) return model::Error{"invalid regular expression: " + model::printable(trial->error(), 120)};
  // The first use must not fail, so it is tried now.
  if (steps_ > most || !compileWithin(program->text, program->steps)->ok()) return refuse();
  program->answers = answers_;
  program->index = patterns_.size();
  return Pattern(program);
}

}  // namespace draino::policy
