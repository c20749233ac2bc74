#include "protobuf/protobuf.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "protobuf/protobuf_wire.hpp"

namespace draino::kube::protobuf {
namespace {

constexpr std::size_t kParserStackBytes = 4096;

/// Gives a document the events that a parser of the same object's JSON would.
class Transcoder {
 public:
  explicit Transcoder(rapidjson::Document& document) : document_(document) {}

  void object(std::string_view message, Fields fields) {
    document_.StartObject();
    document_.EndObject(members(message, fields));
  }

 private:
  /// Returns how many there were.
  rapidjson::SizeType members(std::string_view message, Fields fields) {
    rapidjson::SizeType count = 0;
    std::uint32_t seen = 0;
    pbf_reader reader = readerOf(message);
    for (bool more = reader.next(); more;) {
      const Field* field = std::ranges::find(fields, reader.tag(), &Field::number);
      if (field == fields.end()) {
        reader.skip();
        more = reader.next();
        continue;
      }
      // The server writes all of a field in one place. To read only a part of it could hide a protection.
      const std::uint32_t bit = 1U << (field - fields.begin());
      if ((seen & bit) != 0) throw Malformed(fmt::format("protobuf has {} in two places", field->name));
      seen |= bit;
      if (field->type == Field::Type::Inline) {
        count += members(takeBytes(reader), field->fields);
        more = reader.next();
      } else {
        ++count;
        more = member(reader, *field);
      }
    }
    return count;
  }

  /// Returns whether the reader stands on a further field.
  bool member(pbf_reader& reader, const Field& field) {
    document_.Key(field.name.data(), static_cast<rapidjson::SizeType>(field.name.size()), false);
    const bool isMap = field.type == Field::Type::TextMap || field.type == Field::Type::QuantityMap;
    if (!isMap && !field.repeated) {
      value(reader, field);
      return reader.next();
    }
    isMap ? document_.StartObject() : document_.StartArray();
    rapidjson::SizeType count = 0;
    bool more = true;
    for (; more && reader.tag() == field.number; more = reader.next(), ++count) value(reader, field);
    isMap ? document_.EndObject(count) : document_.EndArray(count);
    return more;
  }

  /// Of a map, one key and its value.
  void value(pbf_reader& reader, const Field& field) {
    switch (field.type) {
      case Field::Type::Text: return text(takeBytes(reader));
      case Field::Type::Integer: document_.Int64(takeInteger(reader)); return;
      case Field::Type::Flag: document_.Bool(takeInteger(reader) != 0); return;
      case Field::Type::Time:
      case Field::Type::MicroTime: return time(takeBytes(reader), field.type == Field::Type::MicroTime);
      case Field::Type::TextMap:
      case Field::Type::QuantityMap: {
        const auto [key, content] = firstTwo(takeBytes(reader));
        text(key);
        return text(field.type == Field::Type::TextMap ? content : firstTwo(content)[0]);
      }
      case Field::Type::Object:
      case Field::Type::Inline: return object(takeBytes(reader), field.fields);
    }
  }

  void copyText(std::string_view text) {
    document_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()), true);
  }

  /// A client that writes protobuf can store bytes that are not UTF-8. The server replaces them only in JSON.
  void text(std::string_view bytes) {
    const bool ascii = std::accumulate(bytes.begin(), bytes.end(), std::uint8_t{}, std::bit_or<std::uint8_t>()) < 0x80;
    if (!ascii) return copyText(utf8::replace_invalid(std::string(bytes)));
    document_.String(bytes.empty() ? "" : bytes.data(), static_cast<rapidjson::SizeType>(bytes.size()), false);
  }

  void time(std::string_view message, bool withMicroseconds) {
    if (message.empty()) {
      document_.Null();
      return;
    }
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;
    for (pbf_reader reader = readerOf(message); reader.next();) {
      if (reader.tag() > 2) {
        reader.skip();
      } else {
        (reader.tag() == 1 ? seconds : nanoseconds) = takeInteger(reader);
      }
    }
    // The years 0 to 9999, which are those that RFC 3339 can write.
    if (seconds < -62'167'219'200 || seconds > 253'402'300'799) return copyText(std::to_string(seconds));
    const std::chrono::sys_seconds moment{std::chrono::seconds(seconds)};
    const auto day = std::chrono::floor<std::chrono::days>(moment);
    const std::chrono::year_month_day date(day);
    const std::chrono::hh_mm_ss clock(moment - day);
    std::array<char, 64> written{};
    char* end = fmt::format_to(written.data(), FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}"), int{date.year()},
                               unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                               clock.minutes().count(), clock.seconds().count());
    if (withMicroseconds) end = fmt::format_to(end, FMT_COMPILE(".{:06}"), nanoseconds / 1000);
    *end++ = 'Z';
    copyText({written.data(), end});
  }

  rapidjson::Document& document_;
};

}  // namespace

bool isEncoded(std::string_view body) {
  return body.starts_with(kMagic);
}

Envelope::Envelope(std::string_view encoded) {
  if (!isEncoded(encoded)) throw Malformed("not Kubernetes' protobuf");
  readOrExplain([&] {
    const auto [type, content] = firstTwo(encoded.substr(kMagic.size()));
    if (content.data() == nullptr) throw protozero::end_of_buffer_exception();
    kind = firstTwo(type)[1];
    message = content;
  });
}

Event::Event(std::string_view frame) {
  readOrExplain([&] {
    const auto [name, extension] = firstTwo(frame);
    type = name;
    object = firstTwo(extension)[0];
  });
}

Document::Document(std::string_view message, Fields fields)
    : allocator_(room_.data(), room_.size()), document_(&allocator_, kParserStackBytes) {
  auto generate = [&](rapidjson::Document& document) {
    readOrExplain([&] { Transcoder(document).object(message, fields); });
    return true;
  };
  document_.Populate(generate);
}

}  // namespace draino::kube::protobuf
