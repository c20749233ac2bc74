#include "draino/kube/json_writer.hpp"

#include <rapidjson/writer.h>

#include <utility>

#include "draino/model/text.hpp"

namespace draino::kube {

/// Also the stream that RapidJSON writes to.
struct JsonWriter::Output {
  using Ch = char;
  void Put(char letter) { text += letter; }
  void Flush() {}

  std::string text;
  rapidjson::Writer<Output> writer{*this};
};

JsonWriter::JsonWriter() : output_(new Output, [](Output* output) { delete output; }) {}

JsonWriter& JsonWriter::beginObject() {
  output_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::endObject() {
  output_->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::beginArray() {
  output_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::endArray() {
  output_->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  return raw(model::quoteAsJson(text));
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  // The type serves only RapidJSON's check that a key is a string.
  output_->writer.RawValue(json.data(), json.size(),
                           json.starts_with('"') ? rapidjson::kStringType : rapidjson::kObjectType);
  return *this;
}

const std::string& JsonWriter::text() const {
  return output_->text;
}

std::string JsonWriter::take() {
  output_->writer.Reset(*output_);
  return std::exchange(output_->text, {});
}

}  // namespace draino::kube
