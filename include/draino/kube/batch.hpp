#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <vector>

#include "draino/kube/kinds.hpp"

namespace draino::kube {

/// Decoded objects of one kind. It lets listing and watching be written once, with no templates.
class Batch {
 public:
  virtual ~Batch() = default;
  /// Throws if the object is malformed.
  virtual void add(const Json& object) = 0;
  /// Moves in the objects of a batch of the same kind, and makes room for `more`.
  virtual void absorb(Batch& other, std::size_t more) = 0;
};

template <class T>
class BatchOf final : public Batch {
 public:
  static std::vector<T>& items(Batch& batch) { return static_cast<BatchOf&>(batch).items_; }

  void add(const Json& object) override { items_.push_back(kindOf<T>().decode(object)); }
  void absorb(Batch& other, std::size_t more) override {
    std::vector<T>& theirs = items(other);
    if (items_.empty()) items_.reserve(theirs.size() + more);
    items_.insert(items_.end(), std::make_move_iterator(theirs.begin()), std::make_move_iterator(theirs.end()));
  }

 private:
  std::vector<T> items_;
};

/// A Kind without its type.
struct AnyKind {
  Resource resource;
  std::unique_ptr<Batch> (*newBatch)();

  template <class T>
  static AnyKind of() {
    return {kindOf<T>().resource, []() -> std::unique_ptr<Batch> { return std::make_unique<BatchOf<T>>(); }};
  }
};

}  // namespace draino::kube
