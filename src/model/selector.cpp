#include "draino/model/selector.hpp"

#include <algorithm>
#include <charconv>

#include "draino/model/text.hpp"

namespace draino::model {
namespace {

using SelectorOperator = Requirement::Operator;

constexpr std::size_t kLongestLabelPart = 63;
constexpr std::size_t kLongestSubdomain = 253;

bool isLowerOrDigit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}
bool isLetterOrDigit(char c) {
  return isLowerOrDigit(c) || (c >= 'A' && c <= 'Z');
}

bool isDnsPart(std::string_view text) {
  return !text.empty() && isLowerOrDigit(text.front()) && isLowerOrDigit(text.back()) &&
         std::ranges::all_of(text, [](char c) { return isLowerOrDigit(c) || c == '-'; });
}

bool isLabelPart(std::string_view text) {
  return !text.empty() && text.size() <= kLongestLabelPart && isLetterOrDigit(text.front()) &&
         isLetterOrDigit(text.back()) &&
         std::ranges::all_of(text, [](char c) { return isLetterOrDigit(c) || c == '-' || c == '_' || c == '.'; });
}

std::optional<std::int64_t> labelNumber(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (fault != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

class SelectorParser {
 public:
  explicit SelectorParser(std::string_view text) : text_(text) {}

  Result<Selector> parse() {
    Selector selector;
    do {
      skipSpace();
      const std::size_t start = at_;
      auto next = requirement();
      if (!next) return next.error();
      if (const auto fault = checkRequirement(*next)) return Error{fault->message, start};
      selector.requirements.push_back(std::move(*next));
    } while (take(","));
    if (at_ != text_.size()) return expected("a comma or the end");
    return selector;
  }

 private:
  Result<Requirement> requirement() {
    const bool absent = take("!");
    std::string key = word();
    if (key.empty()) return expected("a label key");
    if (absent) return Requirement{key, SelectorOperator::DoesNotExist, {}};
    if (take("==") || take("=")) return Requirement{key, SelectorOperator::In, {word()}};
    if (take("!=")) return Requirement{key, SelectorOperator::NotIn, {word()}};
    if (take(">")) return Requirement{key, SelectorOperator::GreaterThan, {word()}};
    if (take("<")) return Requirement{key, SelectorOperator::LessThan, {word()}};
    if (key.ends_with(':')) return Error{"a selector is written key=value, not key: value", at_};
    if (at_ == text_.size() || text_[at_] == ',') return Requirement{key, SelectorOperator::Exists, {}};
    const std::size_t start = at_;
    const std::string op = word();
    if (op == "in") return withValues({key, SelectorOperator::In, {}});
    if (op == "notin") return withValues({key, SelectorOperator::NotIn, {}});
    at_ = start;
    return expected("=, !=, in, notin, > or <");
  }

  Result<Requirement> withValues(Requirement requirement) {
    if (!take("(")) return expected("\"(\"");
    do {
      requirement.values.push_back(word());
    } while (take(","));
    if (!take(")")) return expected("a comma or \")\"");
    return requirement;
  }

  void skipSpace() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    skipSpace();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  std::string word() {
    skipSpace();
    const std::size_t start = at_;
    at_ = std::min(text_.find_first_of(" \t\r\n=!<>(),", at_), text_.size());
    return std::string(text_.substr(start, at_ - start));
  }

  Error expected(const std::string& what) const {
    const std::string found = at_ == text_.size() ? "the end" : quote(text_.substr(at_));
    return {"expected " + what + " in the selector, found " + found, at_};
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

std::string formatRequirement(const Requirement& requirement) {
  std::string values;
  for (const std::string& value : requirement.values) values += value + ",";
  if (!values.empty()) values.pop_back();
  const bool single = requirement.values.size() == 1;
  switch (requirement.op) {
    case SelectorOperator::In: return requirement.key + (single ? "=" + values : " in (" + values + ")");
    case SelectorOperator::NotIn: return requirement.key + (single ? "!=" + values : " notin (" + values + ")");
    case SelectorOperator::GreaterThan: return requirement.key + ">" + values;
    case SelectorOperator::LessThan: return requirement.key + "<" + values;
    case SelectorOperator::DoesNotExist: return "!" + requirement.key;
    case SelectorOperator::Exists: break;
  }
  return requirement.key;
}

}  // namespace

bool Requirement::matches(const Labels& labels) const {
  const std::string* value = labels.find(key);
  if (value == nullptr) return op == Operator::NotIn || op == Operator::DoesNotExist;
  if (op == Operator::Exists || op == Operator::DoesNotExist) return op == Operator::Exists;
  if (op == Operator::In || op == Operator::NotIn) {
    return (std::ranges::find(values, *value) != values.end()) == (op == Operator::In);
  }
  const auto number = labelNumber(*value);
  const auto bound = values.size() == 1 ? labelNumber(values.front()) : std::nullopt;
  return number && bound && (op == Operator::GreaterThan ? *number > *bound : *number < *bound);
}

bool Selector::matches(const Labels& labels) const {
  return std::ranges::all_of(requirements, [&](const Requirement& each) { return each.matches(labels); });
}

Result<Selector> parseSelector(std::string_view text) {
  if (trim(text).empty()) return Error{"the selector is empty"};
  return SelectorParser(text).parse();
}

std::string formatSelector(const Selector& selector) {
  std::string text;
  for (const Requirement& requirement : selector.requirements) {
    if (!text.empty()) text += ',';
    text += formatRequirement(requirement);
  }
  return text;
}

bool isDnsLabel(std::string_view text) {
  return text.size() <= kLongestLabelPart && isDnsPart(text);
}

bool isDnsSubdomain(std::string_view text) {
  return text.size() <= kLongestSubdomain && std::ranges::all_of(split(text, '.'), isDnsPart);
}

std::optional<Error> checkLabelKey(std::string_view key) {
  const std::size_t slash = key.find('/');
  const bool prefixed = slash != std::string_view::npos;
  if (prefixed ? isDnsSubdomain(key.substr(0, slash)) && isLabelPart(key.substr(slash + 1)) : isLabelPart(key)) {
    return std::nullopt;
  }
  return Error{quote(key) +
               " is not a valid key: an optional lower-case domain and '/', then up to 63 letters, digits, '-', '_' "
               "or '.', with a letter or digit at each end"};
}

std::optional<Error> checkLabelValue(std::string_view value) {
  if (value.empty() || isLabelPart(value)) return std::nullopt;
  return Error{quote(value) +
               " is not a valid label value: up to 63 letters, digits, '-', '_' or '.', with a letter or digit at "
               "each end"};
}

std::optional<Error> checkRequirement(const Requirement& requirement) {
  const auto& [key, op, values] = requirement;
  if (auto fault = checkLabelKey(key)) return fault;
  for (const std::string& value : values) {
    if (auto fault = checkLabelValue(value)) return fault;
  }
  if (op == SelectorOperator::In || op == SelectorOperator::NotIn) {
    if (values.empty()) return Error{"the test of " + quote(key) + " needs at least one value"};
  } else if (op == SelectorOperator::Exists || op == SelectorOperator::DoesNotExist) {
    if (!values.empty()) return Error{"a test of whether " + quote(key) + " exists takes no values"};
  } else if (values.size() != 1 || !labelNumber(values.front())) {
    return Error{"the comparison of " + quote(key) + " needs one whole number"};
  }
  return std::nullopt;
}

}  // namespace draino::model
