// Reads the JSON that the service writes.
#pragma once

#include <rapidjson/document.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <span>

#include "objects.hpp"

namespace draino::sim {

using Path = std::initializer_list<const char*>;

inline rapidjson::Document parseJson(const std::string& text) {
  rapidjson::Document document;
  document.Parse(text.c_str());
  return document;
}

inline std::string printJson(const rapidjson::Value& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  value.Accept(writer);
  return buffer.GetString();
}

inline const rapidjson::Value* valueAt(const rapidjson::Value& root, Path path) {
  const rapidjson::Value* value = &root;
  for (const char* key : path) {
    if (!value->IsObject() || !value->HasMember(key)) return nullptr;
    value = &(*value)[key];
  }
  return value;
}

inline std::string textAt(const rapidjson::Value& root, Path path) {
  const rapidjson::Value* value = valueAt(root, path);
  return value == nullptr ? "" : value->GetString();
}

inline bool flagAt(const rapidjson::Value& root, Path path) {
  const rapidjson::Value* value = valueAt(root, path);
  return value != nullptr && value->GetBool();
}

inline std::span<const rapidjson::Value> itemsAt(const rapidjson::Value& root, Path path) {
  const rapidjson::Value* value = valueAt(root, path);
  return value == nullptr ? std::span<const rapidjson::Value>() : std::span(value->Begin(), value->End());
}

inline auto membersOf(const rapidjson::Value& object) {
  return std::span(object.MemberBegin(), object.MemberEnd());
}

inline void mergeInto(Strings& strings, const rapidjson::Value* patch) {
  if (patch == nullptr) return;
  for (const auto& member : membersOf(*patch)) {
    strings.erase(member.name.GetString());
    if (!member.value.IsNull()) strings.emplace(member.name.GetString(), member.value.GetString());
  }
}

inline bool failsPrecondition(const rapidjson::Value& body, const Meta& object) {
  const std::string version = textAt(body, {"metadata", "resourceVersion"});
  return !version.empty() && version != std::to_string(object.servedVersion);
}

}  // namespace draino::sim
