#include "json.hpp"

#include <rapidjson/document.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace draino::kubeconfig {
namespace {

constexpr int kMaxJsonDepth = 16;
constexpr std::size_t kMaxJsonBytes = std::size_t{64} << 10;

bool isJsonLiteral(const YAML::Node& scalar) {
  const bool unquoted = scalar.Tag() == "?";
  rapidjson::Document document;
  return unquoted && !document.Parse<rapidjson::kParseIterativeFlag>(scalar.Scalar().c_str()).HasParseError();
}

bool appendJson(const YAML::Node& node, int depth, std::string& json) {
  if (depth > kMaxJsonDepth || json.size() > kMaxJsonBytes) return false;
  if (node.IsScalar()) {
    json += isJsonLiteral(node) ? node.Scalar() : jsonString(node.Scalar());
  } else if (node.IsNull()) {
    json += "null";
  } else {
    json += node.IsMap() ? '{' : '[';
    const char* separator = "";
    for (const auto& entry : node) {
      json += separator;
      separator = ",";
      if (node.IsMap()) json += jsonString(entry.first.Scalar()) + ':';
      if (!appendJson(node.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry), depth + 1, json)) {
        return false;
      }
    }
    json += node.IsMap() ? '}' : ']';
  }
  return true;
}

}  // namespace

std::string jsonString(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  return buffer.GetString();
}

std::optional<std::string> toJson(const YAML::Node& node) {
  std::string json;
  if (!appendJson(node, 0, json)) return std::nullopt;
  return json;
}

}  // namespace draino::kubeconfig
