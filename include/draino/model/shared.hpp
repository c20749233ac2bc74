// A small reference-counted pointer to a constant.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace draino::model {

/// A constant value with any number of holders, on any threads. It is half the size of a `shared_ptr`, which counts
/// where every pod holds several. Compares by identity.
template <class T>
class Shared {
 public:
  /// A pool derives from it, to hear when the last holder has let go.
  class Box {
   public:
    explicit Box(T content) : value(std::move(content)) {}
    Box(const Box&) = delete;
    Box& operator=(const Box&) = delete;
    virtual ~Box() = default;

    const T value;

   private:
    friend class Shared;
    std::atomic<std::size_t> holders_{1};
  };

  Shared() = default;
  explicit Shared(T value) : box_(new Box(std::move(value))) {}
  Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) box_->holders_.fetch_add(1, std::memory_order_relaxed);
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ != nullptr && box_->holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete box_;
  }

  /// Becomes the first holder of a box that was just made with `new`.
  static Shared adopt(Box* box) {
    Shared first;
    first.box_ = box;
    return first;
  }
  /// Becomes one more holder. Null if the last has let go already.
  static Shared join(Box* box) {
    std::size_t holders = box->holders_.load(std::memory_order_relaxed);
    while (holders != 0 && !box->holders_.compare_exchange_weak(holders, holders + 1, std::memory_order_relaxed)) {
    }
    return adopt(holders == 0 ? nullptr : box);
  }

  const T* get() const { return box_ == nullptr ? nullptr : &box_->value; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }
  explicit operator bool() const { return box_ != nullptr; }
  bool operator==(const Shared&) const = default;

 private:
  Box* box_ = nullptr;
};

}  // namespace draino::model
