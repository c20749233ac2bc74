// holdOnAlerts: Alertmanager's matchers. Alertmanager applies them; here they are only checked and spelt out.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "values/values.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kMostMatchers = 16;
constexpr std::size_t kLongestMatcherValue = 256;

struct Matcher {
  std::string name;
  std::string op;
  std::string value;

  std::string text() const {
    std::string escaped;
    for (const char c : value) {
      if (c == '"' || c == '\\') escaped += '\\';
      escaped += c;
    }
    return fmt::format("{}{}\"{}\"", name, op, escaped);
  }
};

/// As in Alertmanager, a backslash before anything but a quote or a backslash stays.
model::Result<std::string> takeQuotedValue(std::string_view& text) {
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') {
      text.remove_prefix(at + 1);
      return value;
    }
    const std::string_view pair = text.substr(at, 2);
    if (pair == R"(\")" || pair == R"(\\)") ++at;
    value += text[at];
  }
  return model::Error{"the closing quote is missing"};
}

model::Result<std::string> takeMatcherValue(std::string_view& text) {
  if (text.starts_with('"')) return takeQuotedValue(text);
  const std::string_view value = model::trim(text.substr(0, text.find(',')));
  text.remove_prefix(value.size());
  // Alertmanager would take these as part of the value, which then matches no alert.
  if (value.find_first_of("\"' =") != std::string_view::npos || yaml::findTypography(value)) {
    return model::Error{fmt::format("put the value {} in plain double quotes", model::quote(value))};
  }
  return std::string(value);
}

/// Takes one, and the comma after it, off the front of `text`.
model::Result<Matcher> takeMatcher(std::string_view& text) {
  const auto isOfName = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  Matcher matcher{.name = {text.begin(), std::ranges::find_if_not(text, isOfName)}};
  const std::string_view rest = model::trim(text.substr(matcher.name.size()));
  for (const char* op : {"=", "=~", "!=", "!~"}) {
    if (rest.starts_with(op)) matcher.op = op;
  }
  if (matcher.name.empty() || std::isdigit(matcher.name.front()) != 0 || matcher.op.empty()) {
    return model::Error{model::quote(text) + " is not a matcher: a label, then =, !=, =~ or !~, then a value"};
  }
  text = model::trim(rest.substr(matcher.op.size()));
  if (matcher.op == "=" && text.starts_with('=')) return model::Error{"write = where there is =="};
  auto value = takeMatcherValue(text);
  if (!value) return value.error();
  if (model::printable(*value, kLongestMatcherValue) != *value) {
    return model::Error{fmt::format("the value of {} must be one line of up to {} bytes", model::quote(matcher.name),
                                    kLongestMatcherValue)};
  }
  matcher.value = std::move(*value);
  text = model::trim(text);
  if (!text.empty() && !text.starts_with(',')) return model::Error{"expected a comma before " + model::quote(text)};
  text = model::trim(text.substr(text.empty() ? 0 : 1));
  return matcher;
}

/// A matcher that no alert meets turns the hold off, and nothing else would tell.
void warnOfSlips(Reader& reader, std::size_t offset, const Matcher& matcher) {
  if (matcher.op != "=") return;
  if (matcher.value.empty()) {
    reader.warning(offset, matcher.text() + " matches only alerts that lack that label", "give it a value");
  } else if (matcher.value.find_first_of("|*") != std::string::npos) {
    reader.warning(offset, matcher.text() + " matches only that very text",
                   "for a pattern, write " + Matcher{matcher.name, "=~", matcher.value}.text());
  }
}

std::optional<model::Error> addMatchers(Reader& reader, std::string_view text, std::vector<Matcher>& matchers) {
  text = model::trim(text);
  if (text.starts_with('{') && text.ends_with('}')) text = model::trim(text.substr(1, text.size() - 2));
  do {
    auto matcher = takeMatcher(text);
    if (!matcher) return matcher.error();
    if (matchers.size() == kMostMatchers) return model::Error{fmt::format("there are over {} matchers", kMostMatchers)};
    if (matcher->name.size() > kLongestMatcherValue) return model::Error{"a label's name is too long"};
    if (matcher->op.ends_with('~')) {
      if (const auto pattern = reader.patterns().get(matcher->value, 0); !pattern)
        return model::Error{pattern.error().message};
    }
    for (const Matcher& earlier : matchers) {
      if (earlier.name != matcher->name || earlier.op != "=" || matcher->op != "=" || earlier.value == matcher->value)
        continue;
      const Matcher either{earlier.name, "=~", earlier.value + '|' + matcher->value};
      return model::Error{"an alert must meet every matcher, so none would; for either value write " + either.text()};
    }
    matchers.push_back(std::move(*matcher));
  } while (!text.empty());
  return std::nullopt;
}

}  // namespace

void readHoldOnAlerts(Reader& reader, const yaml::Node& node, Policy& policy) {
  std::vector<Matcher> matchers;
  const auto add = [&](const yaml::Node& item, std::string_view text) {
    const std::size_t first = matchers.size();
    if (const auto fault = addMatchers(reader, text, matchers)) reader.error(item.offset, fault->message);
    for (std::size_t each = first; each < matchers.size(); ++each) warnOfSlips(reader, item.offset, matchers[each]);
  };
  for (const yaml::Node& item : reader.items(node)) {
    // To YAML, an unquoted {severity="critical"} is a map of keys with no values.
    if (item.isMap() && !item.children.empty() && std::ranges::all_of(item.children, &yaml::Node::isNull)) {
      for (const yaml::Node& entry : item.children) add(item, entry.key);
    } else if (reader.expectScalar(item)) {
      add(item, item.text);
    }
  }
  policy.holdOnAlerts.clear();
  for (const Matcher& matcher : matchers) policy.holdOnAlerts.push_back(matcher.text());
}

}  // namespace draino::policy
