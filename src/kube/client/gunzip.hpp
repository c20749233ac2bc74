// Decompresses a reply.
#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace draino::kube {

/// Inflates one gzip stream, piece by piece and within a bound.
class Gunzip {
 public:
  enum class State : std::uint8_t { Unfinished, Whole, TooLarge, Damaged };

  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  /// Appends to `text`, but never beyond `limit` bytes in all.
  void feed(std::string_view packed, std::string& text, std::size_t limit);
  State state() const { return state_; }

 private:
  z_stream stream_{};
  State state_ = State::Unfinished;
};

}  // namespace draino::kube
