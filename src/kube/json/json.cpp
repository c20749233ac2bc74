#include "draino/kube/json.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "draino/model/text.hpp"
#include "json/unparsed.hpp"

namespace draino::kube {
namespace {

/// The brace that closes the object at `open`, or else the text's terminating zero.
char* closingBrace(char* open) {
  int depth = 0;
  for (char* at = open;; ++at) {
    if (*at == '"') {
      for (++at; *at != '"' && *at != '\0'; ++at) {
        if (*at == '\\' && at[1] != '\0') ++at;
      }
    }
    if (*at == '{') ++depth;
    if (*at == '\0' || (*at == '}' && --depth == 0)) return at;
  }
}

/// Objects not to parse, by their key and that of their holder. `fieldsV1` is about half of a list. The server
/// passes on the other two, in device claims, as their author typed them: even with half a surrogate pair or a number
/// such as 0e999, which RapidJSON refuses.
bool isUnread(std::string_view holder, std::string_view key) {
  return (key == "fieldsV1" && holder == "managedFields") || (key == "parameters" && holder == "opaque") ||
         (key == "data" && holder == "devices");
}

/// Passes the parser's events on to a document. It jumps over what is unread, and stops past kMaxJsonDepth.
class Sieve {
 public:
  Sieve(rapidjson::InsituStringStream& stream, rapidjson::Document& document) : stream_(stream), document_(document) {}

  bool Null() { return document_.Null(); }
  bool Bool(bool value) { return document_.Bool(value); }
  bool Int(int value) { return document_.Int(value); }
  bool Uint(unsigned value) { return document_.Uint(value); }
  bool Int64(std::int64_t value) { return document_.Int64(value); }
  bool Uint64(std::uint64_t value) { return document_.Uint64(value); }
  bool Double(double value) { return document_.Double(value); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool copy) { return String(text, size, copy); }
  bool String(const char* text, rapidjson::SizeType size, bool copy) { return document_.String(text, size, copy); }
  bool Key(const char* text, rapidjson::SizeType size, bool copy) {
    key_ = {text, size};
    return document_.Key(text, size, copy);
  }
  bool StartObject() {
    // The parser stands on the brace, and is about to take one step.
    const bool unread = !holders_.empty() && isUnread(holders_.back(), key_);
    if (!descend() || !document_.StartObject()) return false;
    if (!unread || *stream_.src_ != '{') return true;
    char* const open = stream_.src_;
    char* const close = closingBrace(open);
    stream_.src_ = close - 1;
    jumped_ = true;
    return document_.Key(kUnparsed.data(), static_cast<rapidjson::SizeType>(kUnparsed.size()), false) &&
           document_.String(open, static_cast<rapidjson::SizeType>(close + 1 - open), false);
  }
  bool StartArray() { return descend() && document_.StartArray(); }
  bool EndObject(rapidjson::SizeType size) {
    return ascend() && document_.EndObject(std::exchange(jumped_, false) ? 1 : size);
  }
  bool EndArray(rapidjson::SizeType size) { return ascend() && document_.EndArray(size); }

 private:
  bool descend() {
    holders_.push_back(key_);
    return std::ssize(holders_) <= kMaxJsonDepth;
  }
  bool ascend() {
    key_ = holders_.back();
    holders_.pop_back();
    return true;
  }

  rapidjson::InsituStringStream& stream_;
  rapidjson::Document& document_;
  /// Of the present value. A list's items go by the list's key.
  std::string_view key_;
  /// The keys of the objects and lists that are open.
  std::vector<std::string_view> holders_;
  bool jumped_ = false;
};

std::string syntaxMessage(rapidjson::ParseErrorCode code, bool atEnd) {
  if (code == rapidjson::kParseErrorTermination) return fmt::format("JSON nested deeper than {}", kMaxJsonDepth);
  if (atEnd) return "JSON that is cut short";
  std::string_view cause = rapidjson::GetParseError_En(code);
  if (cause.ends_with('.')) cause.remove_suffix(1);
  return fmt::format("invalid JSON: {}", cause);
}

}  // namespace

JsonDocument::JsonDocument(std::string& text) {
  const std::size_t end = parse(text, 0);
  if (end != text.size()) throw Malformed("invalid JSON: text after the value", end);
}

JsonDocument::JsonDocument(std::string& text, std::size_t& offset) {
  offset = parse(text, offset);
}

std::size_t JsonDocument::parse(std::string& text, std::size_t offset) {
  constexpr unsigned kFlags =
      rapidjson::kParseInsituFlag | rapidjson::kParseIterativeFlag | rapidjson::kParseStopWhenDoneFlag;
  rapidjson::InsituStringStream stream(text.data() + offset);
  rapidjson::ParseResult result;
  auto generate = [&](rapidjson::Document& document) {
    Sieve handler(stream, document);
    result = rapidjson::Reader().Parse<kFlags>(stream, handler);
    return !result.IsError();
  };
  document_.Populate(generate);
  if (result.IsError()) {
    const std::size_t fault = offset + result.Offset();
    throw Malformed(syntaxMessage(result.Code(), fault >= text.size()), fault);
  }
  return std::min(text.find_first_not_of(" \t\r\n", offset + stream.Tell()), text.size());
}

std::span<const rapidjson::Value::Member> Json::members() const {
  if (value_ == nullptr) return {};
  expect(value_->IsObject(), "an object");
  return {value_->MemberBegin(), value_->MemberCount()};
}

const rapidjson::Value* Json::member(std::string_view key) const {
  for (const auto& entry : members()) {
    if (std::string_view(entry.name.GetString(), entry.name.GetStringLength()) == key) return &entry.value;
  }
  return nullptr;
}

void Json::refuse(std::string_view wanted) const {
  const std::string name = model::printable(name_, 80);
  throw Malformed(value_ == nullptr ? fmt::format("{} is missing", name) : fmt::format("{} is not {}", name, wanted));
}

Json Json::required() const {
  expect(value_ != nullptr, "there");
  return *this;
}

std::string_view Json::view() const {
  if (value_ == nullptr) return {};
  expect(value_->IsString(), "a string");
  return {value_->GetString(), value_->GetStringLength()};
}

std::string Json::nonEmptyText() const {
  expect(!view().empty(), "filled in");
  return text();
}

std::string Json::scalarText() const {
  if (value_ == nullptr || !value_->IsNumber()) return text();
  return value_->IsInt64() ? std::to_string(value_->GetInt64()) : fmt::format("{}", value_->GetDouble());
}

bool Json::flag() const {
  if (value_ == nullptr) return false;
  expect(value_->IsBool(), "true or false");
  return value_->GetBool();
}

std::int64_t Json::integer(std::int64_t fallback) const {
  if (value_ == nullptr) return fallback;
  expect(value_->IsInt64(), "an integer");
  return value_->GetInt64();
}

std::int32_t Json::int32(std::int32_t fallback) const {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(integer(fallback), Limits::min(), Limits::max()));
}

model::Duration Json::seconds(std::int32_t fallback) const {
  return std::chrono::seconds(std::max(int32(fallback), 0));
}

std::optional<model::WallTime> Json::time() const {
  if (value_ == nullptr) return std::nullopt;
  return model::parseTimestamp(view());
}

std::vector<std::string> Json::texts() const {
  return map([](const Json& element) { return element.text(); });
}

model::Labels Json::labels(bool (*keep)(std::string_view)) const {
  std::vector<model::Labels::Entry> entries;
  if (keep == nullptr) entries.reserve(members().size());
  forEachMember([&](std::string_view key, const Json& value) {
    if (keep == nullptr || keep(key)) entries.emplace_back(key, value.view());
  });
  return model::Labels(std::move(entries));
}

std::size_t Json::size() const {
  if (value_ == nullptr) return 0;
  expect(value_->IsArray(), "a list");
  return value_->Size();
}

}  // namespace draino::kube
