// The return type of functions that can refuse their input.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <variant>

namespace draino::model {

/// Why input was refused, as one line for a person.
struct Error {
  std::string message;
  /// For parsers: the byte of the input at which the fault starts.
  std::size_t offset = 0;
};

/// A value or an Error. Reading the side that is absent throws.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : content_(std::move(value)) {}
  Result(Error error) : content_(std::move(error)) {}

  explicit operator bool() const { return content_.index() == 0; }
  T& operator*() { return std::get<0>(content_); }
  const T& operator*() const { return std::get<0>(content_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(content_); }

 private:
  std::variant<T, Error> content_;
};

}  // namespace draino::model
