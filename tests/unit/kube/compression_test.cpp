#include <zlib.h>

#include <optional>

#include "rig.hpp"

namespace draino::kube {
namespace {

constexpr std::size_t kReplyLimit = 1'000'000;

std::string gzipped(std::string text) {
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

Reply receiveCompressed(std::string_view packed, std::size_t pieceSize = SIZE_MAX) {
  Rig rig;
  Client client(rig.executor, rig.transport);
  std::optional<Reply> reply;
  client.send({.verb = "list", .resource = "things", .http = {"GET", "/x"}, .maxReplyBytes = kReplyLimit},
              [&](Reply arrived) { reply = std::move(arrived); });
  auto& exchange = rig.transport.last();
  CHECK(exchange.request.acceptsGzip);
  exchange.receiver.head({.status = 200, .gzipped = true});
  for (; !packed.empty(); packed.remove_prefix(std::min(pieceSize, packed.size()))) {
    exchange.data(packed.substr(0, pieceSize));
  }
  exchange.end();
  rig.executor.settle();
  return reply.value();
}

}  // namespace

TEST_CASE("a compressed reply is inflated, however it is cut into pieces") {
  std::string text;
  for (int number = 0; text.size() < kReplyLimit; ++number) text += std::to_string(number % 997);
  text.resize(kReplyLimit);
  const std::string packed = gzipped(text);
  for (const std::size_t pieceSize : {std::size_t{1}, std::size_t{1000}, packed.size()}) {
    const Reply reply = receiveCompressed(packed, pieceSize);
    CHECK((reply.ok() && reply.body == text));
  }
}

TEST_CASE("the limit on a reply holds for its inflated size") {
  CHECK(receiveCompressed(gzipped(std::string(kReplyLimit + 1, ' '))).kind == Reply::Kind::TooLarge);
}

TEST_CASE("a compressed reply that is cut, altered or followed by more is never taken for a whole one") {
  const std::string whole = gzipped(R"({"items":[]})");
  std::string wrongChecksum = whole;
  wrongChecksum[whole.size() - 5] ^= 1;
  for (const std::string& packed :
       {std::string(), std::string("{}"), whole.substr(0, whole.size() - 1), wrongChecksum, whole + whole}) {
    for (const std::size_t pieceSize : {std::size_t{1}, SIZE_MAX}) {
      const Reply reply = receiveCompressed(packed, pieceSize);
      CHECK(reply.kind == Reply::Kind::Lost);
      CHECK(reply.message == "cannot list things: the compressed reply is damaged or cut short");
    }
  }
}

}  // namespace draino::kube
