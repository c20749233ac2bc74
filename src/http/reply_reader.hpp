// Parses one reply as it arrives, without storing its body.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// Boost 1.74 needs <utility> first.
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "draino/kube/transport.hpp"

namespace draino::http {

class ReplyReader {
 public:
  enum class Found : std::uint8_t { Nothing, Head, Piece, End, Fault };

  explicit ReplyReader(std::size_t maxChunkBytes);
  ReplyReader(const ReplyReader&) = delete;
  ReplyReader& operator=(const ReplyReader&) = delete;

  /// Consumes bytes up to the next thing that they hold. After Nothing, it needs more of them.
  Found next(boost::beast::flat_buffer& bytes);

  kube::HttpHead head() const;
  /// Valid until the next call of next().
  std::string_view piece() const { return {piece_.data(), piece_.size() - parser_->get().body().size}; }
  const std::string& fault() const { return fault_; }
  /// The reply gives no length, and so lasts until the server closes the connection.
  bool endsWithConnection() const { return parser_->is_header_done() && parser_->need_eof(); }
  bool keepsAlive() const { return parser_->keep_alive(); }

 private:
  void restart();
  void parseSome(boost::beast::flat_buffer& bytes, bool& needsMore);
  bool isInformational() const { return parser_->get().result_int() / 100 == 1; }
  void refuseOversize();

  std::size_t maxChunkBytes_;
  std::size_t headBytes_ = 0;
  std::string fault_;
  std::function<void(std::uint64_t, boost::beast::string_view, boost::beast::error_code&)> onChunk_;
  std::optional<boost::beast::http::response_parser<boost::beast::http::buffer_body>> parser_;
  std::array<char, std::size_t{16} << 10> piece_{};
};

}  // namespace draino::http
