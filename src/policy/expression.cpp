#include "draino/policy/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "draino/model/text.hpp"
#include "own_names.hpp"

namespace draino::policy {
namespace {

using model::Labels;
using LabelTest = std::function<bool(const Labels&)>;

constexpr int kDeepestExpression = 32;
constexpr std::size_t kLongestLabelValue = 63;

bool isWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// Text in quotes, or the value of a label.
struct Operand {
  std::string text;
  bool isLabel = false;

  std::string_view in(const Labels& labels) const {
    const std::string* value = isLabel ? labels.find(text) : &text;
    return value != nullptr ? std::string_view(*value) : std::string_view();
  }
};

/// Recursive descent. Throws model::Error.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, PatternPool& patterns) : text_(text), patterns_(patterns) {}

  Expression parse() {
    LabelTest test = anyOf(0);
    if (next() != text_.size()) expected("&&, || or the end");
    return {std::string(model::trim(text_)), std::move(test), tests_, values_};
  }

 private:
  LabelTest negation(LabelTest test) {
    ++tests_;
    return [test = std::move(test)](const Labels& labels) { return !test(labels); };
  }

  LabelTest anyOf(int depth) {
    std::vector<LabelTest> tests;
    do {
      tests.push_back(allOf(depth));
    } while (take("||") || take("or"));
    if (tests.size() == 1) return std::move(tests.front());
    return [tests = std::move(tests)](const Labels& labels) {
      return std::ranges::any_of(tests, [&](const LabelTest& test) { return test(labels); });
    };
  }

  LabelTest allOf(int depth) {
    std::vector<LabelTest> tests;
    do {
      tests.push_back(unary(depth));
    } while (take("&&") || take("and"));
    if (tests.size() == 1) return std::move(tests.front());
    return [tests = std::move(tests)](const Labels& labels) {
      return std::ranges::all_of(tests, [&](const LabelTest& test) { return test(labels); });
    };
  }

  LabelTest unary(int depth) {
    if (depth > kDeepestExpression) {
      throw model::Error{fmt::format("the expression is nested more than {} deep", kDeepestExpression), next()};
    }
    if (take("!") || take("not")) return negation(unary(depth + 1));
    if (!take("(")) return comparison();
    LabelTest inner = anyOf(depth + 1);
    require(")");
    return inner;
  }

  LabelTest comparison() {
    const std::size_t start = next();
    const Operand left = operand();
    ++tests_;
    using Text = std::string_view;
    if (take("==")) return compare(left, [](Text a, Text b) { return a == b; });
    if (take("!=")) return compare(left, [](Text a, Text b) { return a != b; });
    if (take("contains")) return compare(searched(left), [](Text a, Text b) { return a.find(b) != Text::npos; });
    if (take("startsWith")) return compare(left, [](Text a, Text b) { return a.starts_with(b); });
    if (take("endsWith")) return compare(left, [](Text a, Text b) { return a.ends_with(b); });
    if (take("matches")) return match(searched(left));
    if (take("in")) return membership(left, start);
    if (!take("not")) expected("==, !=, in, not in, matches, contains, startsWith or endsWith");
    require("in");
    return negation(membership(left, start));
  }

  /// A label's value is short, but text in quotes can be as long as the policy.
  Operand searched(const Operand& operand) {
    if (!operand.isLabel) values_ += operand.text.size();
    return operand;
  }

  LabelTest compare(const Operand& left, bool (*holds)(std::string_view, std::string_view)) {
    return [left, holds, right = operand()](const Labels& labels) { return holds(left.in(labels), right.in(labels)); };
  }

  LabelTest match(const Operand& left) {
    const std::size_t start = next();
    const auto pattern = patterns_.get(literal(), left.isLabel ? 1 : 1 + left.text.size() / kLongestLabelValue);
    if (!pattern) throw model::Error{pattern.error().message, start};
    return [left, pattern = *pattern](const Labels& labels) { return pattern.foundIn(left.in(labels)); };
  }

  LabelTest membership(const Operand& left, std::size_t leftStart) {
    if (takeLabels()) {
      refuseOwnLabel(left.text, leftStart);
      return [left](const Labels& labels) { return labels.has(left.in(labels)); };
    }
    if (!take("[")) expected("a list or metadata.labels");
    std::vector<Operand> items;
    while (!take("]")) {
      items.push_back(operand());
      ++values_;
      if (take(",")) continue;
      require("]");
      break;
    }
    return [left, items = std::move(items)](const Labels& labels) {
      const std::string_view value = left.in(labels);
      return std::ranges::any_of(items, [&](const Operand& item) { return item.in(labels) == value; });
    };
  }

  Operand operand() {
    if (atQuote()) return {literal(), false};
    const std::size_t start = next();
    if (!takeLabels()) expected("text in quotes or metadata.labels['key']");
    std::string key = member();
    refuseOwnLabel(key, start);
    return {std::move(key), true};
  }

  bool takeLabels() {
    if (!take("metadata")) return false;
    const std::size_t start = next();
    const std::string name = take(".") ? word() : member();
    if (name != "labels") throw model::Error{"only metadata.labels can be tested", start};
    return true;
  }

  std::string member() {
    if (take("[")) {
      std::string key = literal();
      require("]");
      return key;
    }
    if (!take(".")) expected("['key'] or .key");
    const std::size_t start = next();
    std::string key = word();
    if (key.empty()) expected("a label key");
    const auto continuesKey = [&] { return at_ < text_.size() && std::string_view("-./").find(text_[at_]) != kNone; };
    if (!continuesKey()) return key;
    while (continuesKey() || (at_ < text_.size() && isWordCharacter(text_[at_]))) ++at_;
    throw model::Error{fmt::format("a key with '-', '.' or '/' needs the bracket form: metadata.labels['{}']",
                                   model::printable(text_.substr(start, at_ - start))),
                       start};
  }

  std::string literal() {
    if (!atQuote()) expected("text in quotes");
    const std::size_t start = at_++;
    std::string value;
    for (; at_ < text_.size() && text_[at_] != text_[start]; ++at_) {
      if (text_[at_] == '\\' && (++at_ == text_.size() || std::string_view("\\'\"").find(text_[at_]) == kNone)) {
        throw model::Error{"unknown escape; write a backslash as \\\\", at_ - 1};
      }
      value += text_[at_];
    }
    if (at_ == text_.size()) throw model::Error{"this quote is never closed", start};
    ++at_;
    return value;
  }

  std::string word() {
    const std::size_t start = next();
    while (at_ < text_.size() && isWordCharacter(text_[at_])) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  /// Skips white space.
  std::size_t next() { return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }
  bool atQuote() { return next() < text_.size() && (text_[at_] == '\'' || text_[at_] == '"'); }

  bool take(std::string_view token) {
    const std::size_t end = next() + token.size();
    if (!text_.substr(at_).starts_with(token)) return false;
    if (isWordCharacter(token.back()) && end < text_.size() && isWordCharacter(text_[end])) return false;
    at_ = end;
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) expected(model::quote(token));
  }

  [[noreturn]] void expected(const std::string& what) {
    const std::string found = next() == text_.size() ? "the end" : model::quote(text_.substr(at_));
    throw model::Error{"expected " + what + ", found " + found, at_};
  }

  static void refuseOwnLabel(std::string_view key, std::size_t offset) {
    if (const auto fault = checkNotOwnLabel(key)) throw model::Error{fault->message, offset};
  }

  static constexpr std::size_t kNone = std::string_view::npos;

  std::string_view text_;
  PatternPool& patterns_;
  std::size_t at_ = 0;
  std::size_t tests_ = 0;
  std::size_t values_ = 0;
};

}  // namespace

model::Result<Expression> parseExpression(std::string_view text, PatternPool& patterns) {
  if (model::trim(text).empty()) return model::Error{"the expression is empty"};
  try {
    return ExpressionParser(text, patterns).parse();
  } catch (const model::Error& error) {
    return error;
  }
}

}  // namespace draino::policy
