#include "client/gunzip.hpp"

#include <array>
#include <new>

namespace draino::kube {

Gunzip::Gunzip() {
  constexpr int kGzipWrapper = 16;
  if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
}

void Gunzip::feed(std::string_view packed, std::string& text, std::size_t limit) {
  stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream_.avail_in = static_cast<uInt>(packed.size());
  std::array<char, std::size_t{128} << 10> piece;
  while (state_ == State::Unfinished) {
    stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_.avail_out = piece.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    const std::size_t size = piece.size() - stream_.avail_out;
    if (size > limit - text.size()) {
      state_ = State::TooLarge;
      return;
    }
    text.append(piece.data(), size);
    // It needs more input.
    if (result == Z_BUF_ERROR) return;
    if (result != Z_OK) state_ = result == Z_STREAM_END ? State::Whole : State::Damaged;
  }
  if (state_ == State::Whole && stream_.avail_in != 0) state_ = State::Damaged;
}

}  // namespace draino::kube
