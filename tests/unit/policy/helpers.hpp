#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>
#include <utility>

#include "draino/policy/keys.hpp"
#include "draino/policy/parse.hpp"

namespace draino::policy::testing {

/// Pairs of an input and what is expected of it.
using Cases = std::initializer_list<std::pair<std::string, std::string>>;

inline const std::string kSelector = "nodeSelector: pool=a\n";
inline const std::string kTrigger = "conditions: [KernelDeadlock]\n";
inline const std::string kMinimal = kSelector + kTrigger;

inline std::string lines(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += diagnostic.text() + "\n";
  return text;
}

/// The policies in normal form, or else the errors.
inline std::string outcome(const Parsed& parsed) {
  std::string text = lines(parsed.errors);
  for (const Policy& policy : parsed.policies) text += yaml::toJson(normalForm(policy));
  return text;
}

inline Policy accepted(const std::string& text, const Settings& settings = {}) {
  const Parsed parsed = parseText(text, "team", settings);
  REQUIRE_MESSAGE(parsed.errors.empty(), (text + "\n" + lines(parsed.errors)));
  return parsed.policies.at(0);
}

inline void checkContains(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, ("missing: " + part + "\nin: " + text.substr(0, 2000)));
}

/// Each input, after `prefix`, is accepted, and its normal form holds the expected text.
inline void checkRead(const std::string& prefix, Cases cases) {
  for (const auto& [text, expected] : cases) checkContains(yaml::toJson(normalForm(accepted(prefix + text))), expected);
}

/// Each input, after `prefix`, is refused with the expected text and a fix.
inline void checkRefused(const std::string& prefix, Cases cases) {
  for (const auto& [text, expected] : cases) {
    const Parsed parsed = parseText(prefix + text, "team", {});
    INFO(text.substr(0, 200));
    CHECK(parsed.policies.empty());
    CHECK(parsed.acceptedText.empty());
    checkContains(lines(parsed.errors), expected);
    for (const Diagnostic& error : parsed.errors) CHECK_FALSE(error.fix.empty());
  }
}

inline std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace draino::policy::testing
