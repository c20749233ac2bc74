#include "draino/yaml/node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "draino/model/text.hpp"

namespace draino::yaml {
namespace {

bool isJsonLiteral(std::string_view text) {
  if (text == "true" || text == "false" || text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.front() != '0' && text.find_first_not_of("0123456789") == std::string_view::npos;
}

void writeJsonString(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    const model::Rune rune = model::firstRune(text);
    if (rune.length == 0) {
      out += "\\ufffd";
    } else if (rune.code < 0x20 || (rune.code >= 0x7f && rune.code <= 0x9f)) {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(rune.code));
    } else {
      if (rune.code == '"' || rune.code == '\\') out += '\\';
      out += text.substr(0, rune.length);
    }
    text.remove_prefix(std::max<std::size_t>(rune.length, 1));
  }
  out += '"';
}

void writeJson(const Node& node, std::size_t indent, std::size_t depth, std::string& out) {
  if (node.isNull()) {
    out += "null";
  } else if (node.isScalar() && !node.quoted && isJsonLiteral(node.text)) {
    out += node.text;
  } else if (node.isScalar()) {
    writeJsonString(node.text, out);
  } else {
    const auto newLine = [&](std::size_t level) {
      if (indent != 0) out.append("\n").append(indent * level, ' ');
    };
    out += node.isMap() ? '{' : '[';
    for (const Node& child : node.children) {
      if (&child != node.children.data()) out += ',';
      newLine(depth + 1);
      if (node.isMap()) {
        writeJsonString(child.key, out);
        out += ": ";
      }
      writeJson(child, indent, depth + 1, out);
    }
    if (!node.children.empty()) newLine(depth);
    out += node.isMap() ? '}' : ']';
  }
}

}  // namespace

Node Node::string(std::string_view text) {
  return {.kind = Kind::Scalar, .quoted = true, .text = std::string(text)};
}
Node Node::boolean(bool value) {
  return {.kind = Kind::Scalar, .text = value ? "true" : "false"};
}
Node Node::number(std::size_t value) {
  return {.kind = Kind::Scalar, .text = std::to_string(value)};
}
Node Node::list(std::vector<Node> items) {
  return {.kind = Kind::List, .children = std::move(items)};
}
Node Node::map() {
  return {.kind = Kind::Map};
}

Node& Node::add(std::string_view name, Node value) {
  value.key = name;
  children.push_back(std::move(value));
  return *this;
}

const Node& Node::operator[](std::string_view name) const {
  static const Node kAbsent;
  const auto found = std::ranges::find(children, name, &Node::key);
  return isMap() && found != children.end() ? *found : kAbsent;
}

std::string toJson(const Node& node, std::size_t indent) {
  std::string out;
  writeJson(node, indent, 0, out);
  return out;
}

}  // namespace draino::yaml
