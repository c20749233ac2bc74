// Passes a reply's body on as it arrives, without storing it.
#pragma once

#include <cpprest/astreambuf.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace draino::http {

/// A write-only stream that stores nothing. cpprestsdk reads no further, and keeps the bytes valid, until the task
/// that `write` returned is done.
class BodySink final : public Concurrency::streams::details::streambuf_state_manager<std::uint8_t> {
 public:
  using Write = std::function<pplx::task<std::size_t>(const char* bytes, std::size_t size)>;

  explicit BodySink(Write write) : streambuf_state_manager(std::ios_base::out), write_(std::move(write)) {}

 private:
  pplx::task<std::size_t> _putn(const std::uint8_t* bytes, std::size_t size) override {
    return write_(reinterpret_cast<const char*>(bytes), size);
  }

  // The base class demands the rest, and the HTTP client calls none of it.
  static pplx::task<int_type> nothing() { return pplx::task_from_result<int_type>(traits::eof()); }
  bool can_seek() const override { return false; }
  bool has_size() const override { return false; }
  std::size_t buffer_size(std::ios_base::openmode) const override { return 0; }
  void set_buffer_size(std::size_t, std::ios_base::openmode) override {}
  std::size_t in_avail() const override { return 0; }
  pos_type getpos(std::ios_base::openmode) const override { return traits::eof(); }
  pos_type seekpos(pos_type, std::ios_base::openmode) override { return traits::eof(); }
  pos_type seekoff(off_type, std::ios_base::seekdir, std::ios_base::openmode) override { return traits::eof(); }
  bool acquire(std::uint8_t*&, std::size_t&) override { return false; }
  void release(std::uint8_t*, std::size_t) override {}
  pplx::task<int_type> _putc(std::uint8_t) override { return nothing(); }
  pplx::task<int_type> _bumpc() override { return nothing(); }
  pplx::task<int_type> _getc() override { return nothing(); }
  pplx::task<int_type> _nextc() override { return nothing(); }
  pplx::task<int_type> _ungetc() override { return nothing(); }
  int_type _sbumpc() override { return traits::eof(); }
  int_type _sgetc() override { return traits::eof(); }
  pplx::task<std::size_t> _getn(std::uint8_t*, std::size_t) override { return pplx::task_from_result<std::size_t>(0); }
  std::size_t _scopy(std::uint8_t*, std::size_t) override { return 0; }
  pplx::task<bool> _sync() override { return pplx::task_from_result(true); }
  std::uint8_t* _alloc(std::size_t) override { return nullptr; }
  void _commit(std::size_t) override {}

  Write write_;
};

}  // namespace draino::http
