#include "draino/yaml/node.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>

#include "draino/model/text.hpp"

namespace draino::yaml {
namespace {

bool isJsonLiteral(std::string_view text) {
  if (text == "true" || text == "false" || text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.front() != '0' && text.find_first_not_of("0123456789") == std::string_view::npos;
}

void writeJson(const Node& node, rapidjson::PrettyWriter<rapidjson::StringBuffer>& writer) {
  const auto put = [&](const std::string& json) { writer.RawValue(json.data(), json.size(), rapidjson::kStringType); };
  if (node.isNull()) return put("null");
  if (node.isScalar()) return put(!node.quoted && isJsonLiteral(node.text) ? node.text : model::quoteAsJson(node.text));
  node.isMap() ? writer.StartObject() : writer.StartArray();
  for (const Node& child : node.children) {
    if (node.isMap()) put(model::quoteAsJson(child.key));
    writeJson(child, writer);
  }
  node.isMap() ? writer.EndObject() : writer.EndArray();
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
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writeJson(node, writer.SetIndent(' ', static_cast<unsigned>(indent)));
  std::string json(buffer.GetString(), buffer.GetSize());
  // One line keeps the space after each colon, since the text is read as YAML too.
  if (indent == 0) std::erase(json, '\n');
  return json;
}

}  // namespace draino::yaml
