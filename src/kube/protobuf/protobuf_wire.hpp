// Reads protobuf's fields with their types checked.
#pragma once

#include <fmt/core.h>

#include <array>
#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "draino/kube/json.hpp"

/// protozero, with the checks of types that it leaves to its user.
namespace draino::kube::protobuf {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

inline constexpr std::string_view kMagic{"k8s\0", 4};

template <class Read>
void readOrExplain(Read read) {
  try {
    read();
  } catch (const protozero::end_of_buffer_exception&) {
    throw Malformed("protobuf that is cut short");
  } catch (const protozero::exception& fault) {
    throw Malformed(fmt::format("invalid protobuf: {}", fault.what()));
  }
}

inline pbf_reader readerOf(std::string_view message) {
  return {message.data(), message.size()};
}

inline void expectWireType(const pbf_reader& reader, pbf_wire_type type) {
  if (reader.wire_type() != type) throw Malformed(fmt::format("protobuf field {} has the wrong type", reader.tag()));
}

inline std::string_view takeBytes(pbf_reader& reader) {
  expectWireType(reader, pbf_wire_type::length_delimited);
  const protozero::data_view bytes = reader.get_view();
  return {bytes.data(), bytes.size()};
}

inline std::int64_t takeInteger(pbf_reader& reader) {
  expectWireType(reader, pbf_wire_type::varint);
  return reader.get_int64();
}

/// The fields 1 and 2, of a message that has text or messages there. One that is absent has no `data()`.
inline std::array<std::string_view, 2> firstTwo(std::string_view message) {
  std::array<std::string_view, 2> found;
  for (pbf_reader reader = readerOf(message); reader.next();) {
    if (const std::size_t number = reader.tag(); number <= found.size()) {
      found.at(number - 1) = takeBytes(reader);
    } else {
      reader.skip();
    }
  }
  return found;
}

}  // namespace draino::kube::protobuf
