#include "protobuf/protobuf_list.hpp"

#include "protobuf/protobuf_wire.hpp"

namespace draino::kube::protobuf {

std::size_t ListReader::read(std::string_view bytes, std::string_view itemKind, const Visit& metadata,
                             const Visit& item) {
  std::string_view rest = bytes;
  readOrExplain([&] {
    try {
      if (!left_) rest = readHead(bytes, itemKind);
      for (pbf_reader reader = readerOf(rest.substr(0, *left_)); reader.next();) {
        if (reader.tag() > 2) {
          reader.skip();
        } else {
          const Visit& visit = reader.tag() == 1 ? metadata : item;
          visit(takeBytes(reader));
        }
        const auto length = static_cast<std::size_t>(reader.data().data() - rest.data());
        rest.remove_prefix(length);
        *left_ -= length;
      }
    } catch (const protozero::end_of_buffer_exception&) {
      // The rest of this field has yet to come.
    }
  });
  return bytes.size() - rest.size();
}

void ListReader::expectEnd() const {
  if (left_ != 0U) throw Malformed("protobuf that is cut short");
}

std::string_view ListReader::readHead(std::string_view bytes, std::string_view itemKind) {
  pbf_reader reader = readerOf(bytes.substr(kMagic.size()));
  std::string_view kind;
  while (reader.next() && reader.tag() != 2) {
    reader.tag() == 1 ? void(kind = firstTwo(takeBytes(reader))[1]) : reader.skip();
  }
  const char* at = reader.data().data();
  const std::uint64_t length = protozero::decode_varint(&at, bytes.data() + bytes.size());
  expectWireType(reader, pbf_wire_type::length_delimited);
  if (kind != fmt::format("{}List", itemKind)) throw Malformed("the reply is not a list");
  left_ = length;
  return {at, bytes.data() + bytes.size()};
}

}  // namespace draino::kube::protobuf
