// Saves memory on a member that most objects lack.
#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace draino::model {

/// An `std::optional` for a large value that is seldom there: it takes the room of a pointer until it is.
template <class T>
class Rare {
 public:
  Rare() = default;
  Rare(std::nullopt_t /*none*/) {}
  Rare(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Rare(std::optional<T> value) : Rare(value ? Rare(std::move(*value)) : Rare()) {}
  Rare(const Rare& other) : Rare(other ? Rare(*other) : Rare()) {}
  Rare(Rare&&) noexcept = default;
  Rare& operator=(Rare other) noexcept {
    value_.swap(other.value_);
    return *this;
  }
  ~Rare() = default;

  bool has_value() const { return value_ != nullptr; }
  explicit operator bool() const { return has_value(); }
  const T& operator*() const { return *value_; }
  T& operator*() { return *value_; }
  const T* operator->() const { return value_.get(); }
  T* operator->() { return value_.get(); }
  void reset() { value_.reset(); }
  T& emplace() { return *(value_ = std::make_unique<T>()); }
  T value_or(T fallback) const { return value_ ? *value_ : std::move(fallback); }

  /// Null if there is none.
  const T* get() const { return value_.get(); }
  bool operator==(const Rare& other) const { return value_ && other ? *value_ == *other : !value_ && !other; }
  bool operator==(const T& other) const { return value_ && *value_ == other; }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace draino::model
