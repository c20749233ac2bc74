// Saves memory by keeping one copy of equal values.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "draino/model/shared.hpp"
#include "interning/allowance.hpp"

namespace draino::kube {

template <class... Parts>
void hashInto(std::size_t& hash, const Parts&... parts) {
  ((hash = hash * 1099511628211U ^ std::hash<Parts>{}(parts)), ...);
}

/// Who pays for a value that is not in the pool yet, and how much.
struct Bill {
  std::string ns;
  std::size_t bytes = 0;
};

/// Shares equal values, and forgets each when its last holder lets go. Thread-safe.
template <class T>
class InternPool {
 public:
  /// The process's one pool of T. It is never destroyed, since a value may outlive any static.
  static InternPool& instance() {
    static auto* const pool = new InternPool;
    return *pool;
  }

  /// `value` is a T, or compares with one and can make one. It is moved from only if it is kept. Equal values must have
  /// equal hashes. Null if the bill cannot be paid.
  template <class Like>
  model::Shared<T> share(Like& value, std::size_t hash, const Bill& bill = {}) {
    const std::lock_guard lock(mutex_);
    Entries& entries = entriesWith(hash);
    if (const auto known = entries.find(Wanted<Like>{hash, value}); known != entries.end()) {
      if (auto shared = model::Shared<T>::join(known->box)) return shared;
      entries.erase(known);
    }
    auto charge = bill.bytes == 0 ? nullptr : drawOnAllowance(bill.ns, bill.bytes);
    if (bill.bytes != 0 && !charge) return {};
    auto* const box = new Pooled(T(std::move(value)), hash, std::move(charge));
    entries.insert({hash, box});
    return model::Shared<T>::adopt(box);
  }

 private:
  struct Pooled final : model::Shared<T>::Box {
    Pooled(T content, std::size_t ofContent, std::shared_ptr<const Charge> paid)
        : model::Shared<T>::Box(std::move(content)), hash(ofContent), charge(std::move(paid)) {}
    Pooled(const Pooled&) = delete;
    Pooled& operator=(const Pooled&) = delete;
    ~Pooled() override { instance().forget(this); }

    std::size_t hash;
    std::shared_ptr<const Charge> charge;
  };

  template <class Like>
  struct Wanted {
    std::size_t hash;
    const Like& value;
  };

  /// Ordered, so that values which were made to share a hash cost no more than a few comparisons.
  struct Entry {
    std::size_t hash;
    /// Its value is whole while the entry exists, even after its last holder has let go.
    Pooled* box;

    template <class Like>
    std::weak_ordering operator<=>(const Wanted<Like>& wanted) const {
      return hash != wanted.hash ? hash <=> wanted.hash : std::weak_ordering(box->value <=> wanted.value);
    }
    bool operator<(const Entry& other) const {
      return box != other.box && *this < Wanted<T>{other.hash, other.box->value};
    }
  };

  using Entries = std::set<Entry, std::less<>>;

  Entries& entriesWith(std::size_t hash) { return trees_.at(hash % trees_.size()); }

  void forget(Pooled* box) {
    const std::lock_guard lock(mutex_);
    // An equal value may have taken its place.
    Entries& entries = entriesWith(box->hash);
    const auto found = entries.find(Entry{box->hash, box});
    if (found != entries.end() && found->box == box) entries.erase(found);
  }

  std::mutex mutex_;
  /// Many shallow trees, since each level of one costs a miss in the cache.
  std::array<Entries, 1021> trees_;
};

template <class T>
model::Shared<T> intern(T& value, std::size_t hash, const Bill& bill = {}) {
  return InternPool<T>::instance().share(value, hash, bill);
}

}  // namespace draino::kube
