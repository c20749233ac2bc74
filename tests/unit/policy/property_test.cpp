#include <rapidcheck.h>

#include <cstdlib>

#include "draino/model/text.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

using Choices = std::vector<std::uint32_t>;

/// Checks a property of seeded random numbers, which shrink on failure. RC_PARAMS="seed=N" picks other ones.
void checkProperty(void (*property)(const Choices&)) {
  setenv("RC_PARAMS", "seed=1 max_success=400", /*overwrite=*/0);
  CHECK(rc::check(property));
}

std::string assemble(const Choices& choices, std::size_t most, const std::vector<std::string>& pieces) {
  std::string text;
  for (std::size_t i = 0; i < std::min(most, choices.size()); ++i) text += pieces[choices[i] % pieces.size()];
  return text;
}

}  // namespace

TEST_CASE("any duration and timestamp is read back as it was written") {
  checkProperty([](const Choices& choices) {
    for (const std::uint32_t choice : choices) {
      const model::Duration duration(std::int64_t{choice} * 701);
      RC_ASSERT(model::parseDuration(model::formatDuration(duration))->count() == duration.count());
      const model::WallTime time(duration * 20 - std::chrono::days(50000));
      RC_ASSERT(model::parseTimestamp(model::formatPreciseTimestamp(time)) == time);
    }
  });
}

TEST_CASE("any selector is read back as it was written") {
  checkProperty([](const Choices& choices) {
    const std::string text =
        "in" + assemble(choices, 6,
                        {",a=b", ", x.io/c != 1.0", ",!d", ",e in (f,,g)", ",h notin(i)", ",j>4", ",k=", ",notin"});
    const model::Selector selector = *model::parseSelector(text);
    RC_ASSERT(*model::parseSelector(model::formatSelector(selector)) == selector);
  });
}

TEST_CASE("printable text stays as it is") {
  checkProperty([](const Choices& choices) {
    std::string bytes;
    for (const std::uint32_t choice : choices) bytes += static_cast<char>(choice);
    const std::string shown = model::printable(bytes, 4096);
    RC_ASSERT(model::printable(shown, 4096) == shown);
    RC_ASSERT(shown.find_first_of("\n\r\x1b") == std::string::npos);
  });
}

TEST_CASE("any edit of a policy gives errors inside the text, or a policy that its normal form repeats") {
  checkProperty([](const Choices& choices) {
    std::string text =
        kMinimal + "protectedPods: [{nameRegex: 'a'}]\nnodeLabelExpr: metadata.labels.a == 'b'\nwindows: {days: Sat}\n";
    const std::size_t at = choices.empty() ? 0 : choices.back() % text.size();
    text.insert(at, assemble(choices, 1 + at % 3,
                             {"[", "]", "{", "}", ",", ": ", "\n", " ", "'", "\"", "&a ", "*a", "#", "a", "1", "\\",
                              "\t", "---", "\u201c"}));
    const Parsed parsed = parseText(text, "team", {});
    RC_ASSERT(parsed.errors.empty() != parsed.policies.empty());
    for (const Diagnostic& error : parsed.errors) RC_ASSERT(error.line <= model::split(text, '\n').size());
    if (parsed.errors.empty()) RC_ASSERT(outcome(parseText(outcome(parsed), "team", {})) == outcome(parsed));
  });
}

}  // namespace draino::policy::testing
