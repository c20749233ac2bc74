#include <array>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include "devices/cel.hpp"
#include "draino/capacity/device_selector.hpp"

namespace draino::capacity {
namespace {

using CelKind = CelNode::Kind;

/// The API server's own limit.
constexpr std::size_t maxCelBytes = std::size_t{10} * 1024;
constexpr int maxCelDepth = 32;

constexpr std::array<std::pair<std::string_view, CelKind>, 6> celRelations{{
    {"==", CelKind::Equal},
    {"!=", CelKind::NotEqual},
    {"<=", CelKind::LessOrEqual},
    {">=", CelKind::GreaterOrEqual},
    {"<", CelKind::Less},
    {">", CelKind::Greater},
}};

constexpr std::array<std::pair<std::string_view, CelKind>, 3> celMethods{{
    {"compareTo", CelKind::CompareTo},
    {"isLessThan", CelKind::IsLessThan},
    {"isGreaterThan", CelKind::IsGreaterThan},
}};

template <class... Operands>
CelNode celOperation(CelKind kind, Operands... operands) {
  CelNode node{.kind = kind};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

/// Recursive descent. Throws std::invalid_argument, with `offset()` at the fault.
class CelParser {
 public:
  explicit CelParser(std::string_view text) : text_(text) {}

  std::size_t offset() const { return at_; }

  CelNode whole() {
    CelNode root = disjunction();
    if (!rest().empty()) throw std::invalid_argument("expected &&, || or the end");
    return root;
  }

 private:
  CelNode disjunction() { return chain("||", CelKind::Or, &CelParser::conjunction); }
  CelNode conjunction() { return chain("&&", CelKind::And, &CelParser::relation); }

  CelNode chain(std::string_view separator, CelKind kind, CelNode (CelParser::*operand)()) {
    CelNode node = celOperation(kind, (this->*operand)());
    while (accept(separator)) node.operands.push_back((this->*operand)());
    return node.operands.size() == 1 ? std::move(node.operands.front()) : std::move(node);
  }

  CelNode relation() {
    CelNode left = unary();
    for (const auto& [symbol, kind] : celRelations) {
      if (accept(symbol)) return celOperation(kind, std::move(left), unary());
    }
    return left;
  }

  CelNode unary() {
    if (++depth_ > maxCelDepth) throw std::invalid_argument("nested too deeply");
    CelNode node = accept("!") ? celOperation(CelKind::Not, unary()) : methodCall();
    --depth_;
    return node;
  }

  CelNode methodCall() {
    CelNode target = primary();
    if (!accept(".")) return target;
    const std::string_view name = identifier();
    for (const auto& [method, kind] : celMethods) {
      if (method == name) return celOperation(kind, std::move(target), parenthesised());
    }
    throw std::invalid_argument("expected compareTo, isLessThan or isGreaterThan");
  }

  CelNode parenthesised() {
    expect("(");
    CelNode node = disjunction();
    expect(")");
    return node;
  }

  CelNode primary() {
    const char next = rest().empty() ? '\0' : rest().front();
    if (next == '(') return parenthesised();
    if (next == '"' || next == '\'') return {.literal = quoted()};
    if (next == '-' || (next >= '0' && next <= '9')) return {.literal = integer()};
    const std::string_view word = identifier();
    if (word == "true" || word == "false") return {.literal = word == "true"};
    if (word == "device") return deviceField();
    if (word == "has") return presence();
    if (word == "semver") return {.literal = model::Version{quotedArgument()}};
    if (word != "quantity") throw std::invalid_argument("expected device, has, quantity, semver or a literal");
    const auto quantity = model::parseQuantity(quotedArgument());
    if (!quantity) throw std::invalid_argument(quantity.error().message);
    return {.literal = *quantity};
  }

  CelNode presence() {
    CelNode property = parenthesised();
    if (property.kind != CelKind::Attribute && property.kind != CelKind::Capacity) {
      throw std::invalid_argument("has() takes an attribute or a capacity");
    }
    return celOperation(CelKind::Has, std::move(property));
  }

  CelNode deviceField() {
    const std::string field = member();
    if (field == "driver") return {.kind = CelKind::Driver};
    if (field != "attributes" && field != "capacity")
      throw std::invalid_argument("expected driver, attributes or capacity");
    return {.kind = field == "capacity" ? CelKind::Capacity : CelKind::Attribute, .domain = member(), .name = member()};
  }

  /// `.name` or `["name"]`.
  std::string member() {
    if (accept(".")) return std::string(identifier());
    expect("[");
    std::string name = quoted();
    expect("]");
    return name;
  }

  std::string quotedArgument() {
    expect("(");
    std::string text = quoted();
    expect(")");
    return text;
  }

  std::string quoted() {
    const std::string_view text = rest();
    if (!text.starts_with('"') && !text.starts_with('\'')) throw std::invalid_argument("expected quoted text");
    const std::size_t end = text.find(text.front(), 1);
    if (end == std::string_view::npos || text.find('\\') < end)
      throw std::invalid_argument("expected plain text and a closing quote");
    at_ += end + 1;
    return std::string(text.substr(1, end - 1));
  }

  std::int64_t integer() {
    const std::string_view text = rest();
    std::int64_t value = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure != std::errc()) throw std::invalid_argument("expected an integer of 64 bits");
    at_ += static_cast<std::size_t>(end - text.data());
    return value;
  }

  std::string_view identifier() {
    const std::string_view text = rest();
    std::size_t length = 0;
    while (length < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[length])) != 0 || text[length] == '_')) {
      ++length;
    }
    if (length == 0) throw std::invalid_argument("expected a name");
    at_ += length;
    return text.substr(0, length);
  }

  /// What is left, after white space.
  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  bool accept(std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) throw std::invalid_argument("expected " + std::string(symbol));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

model::Result<DeviceSelector> DeviceSelector::parse(std::string_view expression) {
  if (expression.size() > maxCelBytes) return model::Error{"the expression is longer than 10 KiB", maxCelBytes};
  CelParser parser(expression);
  try {
    DeviceSelector selector;
    selector.root_ = std::make_shared<const CelNode>(parser.whole());
    return selector;
  } catch (const std::invalid_argument& fault) {
    return model::Error{fault.what(), parser.offset()};
  }
}

}  // namespace draino::capacity
