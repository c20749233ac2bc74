// Holds decoded objects without their type, so that one list and one watch serve every kind.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "draino/kube/kinds.hpp"

namespace draino::kube {

/// Decoded objects of one kind. It lets listing and watching be written once, with no templates.
class Batch {
 public:
  virtual ~Batch() = default;
  /// Throws if the object is malformed.
  virtual void add(const Json& object) = 0;
  /// Adds the kind's stand-in for a malformed object. False if the kind has none.
  virtual bool addStandIn(const Json& object) = 0;
  /// Moves in the objects of a batch of the same kind, and makes room for `more`.
  virtual void absorb(Batch& other, std::size_t more) = 0;

  /// What was wrong with the first object that got a stand-in. Empty if none did.
  std::string unreadable;
};

template <class T>
class BatchOf final : public Batch {
 public:
  explicit BatchOf(const Kind<T>& kind) : decode_(kind.decode), standIn_(kind.standIn) {}

  static std::vector<T>& items(Batch& batch) { return static_cast<BatchOf&>(batch).items_; }

  void add(const Json& object) override { items_.push_back(decode_(object)); }
  bool addStandIn(const Json& object) override {
    if (standIn_ != nullptr) items_.push_back(standIn_(object));
    return standIn_ != nullptr;
  }
  void absorb(Batch& other, std::size_t more) override {
    std::vector<T>& theirs = items(other);
    if (items_.empty()) items_.reserve(theirs.size() + more);
    items_.insert(items_.end(), std::make_move_iterator(theirs.begin()), std::make_move_iterator(theirs.end()));
  }

 private:
  T (*decode_)(const Json&);
  T (*standIn_)(const Json&);
  std::vector<T> items_;
};

/// A Kind without its type.
struct AnyKind {
  Resource resource;
  std::function<std::unique_ptr<Batch>()> newBatch;

  template <class T>
  AnyKind(const Kind<T>& kind)
      : resource(kind.resource), newBatch([kind] { return std::make_unique<BatchOf<T>>(kind); }) {}
};

}  // namespace draino::kube
