#include "reply_reader.hpp"

#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <limits>
#include <stdexcept>

namespace draino::http {

ReplyReader::ReplyReader(std::size_t maxChunkBytes)
    : maxChunkBytes_(maxChunkBytes), onChunk_([this](std::uint64_t size, auto /*extensions*/, auto& /*error*/) {
        if (size > maxChunkBytes_) refuseOversize();
      }) {
  restart();
}

void ReplyReader::restart() {
  parser_.emplace();
  parser_->header_limit(std::numeric_limits<std::int32_t>::max());
  parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
  parser_->on_chunk_header(onChunk_);
}

ReplyReader::Found ReplyReader::next(boost::beast::flat_buffer& bytes) {
  while (true) {
    if (parser_->is_done()) {
      if (!isInformational()) return Found::End;
      restart();
    }
    const bool hadHead = parser_->is_header_done();
    bool needsMore = bytes.size() == 0;
    if (!needsMore) parseSome(bytes, needsMore);
    if (!fault_.empty()) return Found::Fault;
    if (needsMore) return Found::Nothing;
    if (!hadHead && parser_->is_header_done() && !isInformational()) return Found::Head;
    if (!piece().empty()) return Found::Piece;
  }
}

void ReplyReader::parseSome(boost::beast::flat_buffer& bytes, bool& needsMore) {
  parser_->get().body().data = piece_.data();
  parser_->get().body().size = piece_.size();
  const bool inHead = !parser_->is_header_done();
  boost::beast::error_code error;
  try {
    const std::size_t used = parser_->put(bytes.data(), error);
    bytes.consume(used);
    headBytes_ += inHead ? used : 0;
  } catch (const std::length_error&) {
    error = boost::beast::http::error::header_limit;
  }
  needsMore = error == boost::beast::http::error::need_more;
  if (error && !needsMore && error != boost::beast::http::error::need_buffer) fault_ = "the reply is not valid HTTP";
  if ((inHead ? headBytes_ : 0) + (needsMore ? bytes.size() : 0) > maxChunkBytes_) refuseOversize();
}

void ReplyReader::refuseOversize() {
  fault_ = fmt::format("the reply's head or one of its chunks is over {} bytes", maxChunkBytes_);
}

kube::HttpHead ReplyReader::head() const {
  const auto& reply = parser_->get();
  const auto retryAfter = reply["Retry-After"];
  std::uint32_t seconds = 0;
  std::from_chars(retryAfter.data(), retryAfter.data() + retryAfter.size(), seconds);
  return {.status = static_cast<int>(reply.result_int()),
          .retryAfter = std::chrono::seconds(seconds),
          .gzipped = reply["Content-Encoding"] == "gzip",
          // Priority and fairness, which sets this, comes after authentication.
          .authenticated = reply.count("X-Kubernetes-PF-FlowSchema-UID") > 0,
          .protobuf = reply["Content-Type"].starts_with("application/vnd.kubernetes.protobuf")};
}

}  // namespace draino::http
