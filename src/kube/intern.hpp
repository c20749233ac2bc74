#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "allowance.hpp"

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

/// Shares equal values, and forgets each when its last user lets go. Thread-safe.
template <class T>
class InternPool : public std::enable_shared_from_this<InternPool<T>> {
 public:
  /// Moves from `value` only if it keeps it. Null if the bill cannot be paid.
  std::shared_ptr<const T> share(T& value, std::size_t hash, const Bill& bill) {
    const std::lock_guard lock(mutex_);
    if (const auto known = entries_.find({hash, &value}); known != entries_.end()) {
      if (auto shared = known->second.lock()) return shared;
      entries_.erase(known);
    }
    auto charge = bill.bytes == 0 ? nullptr : drawOnAllowance(bill.ns, bill.bytes);
    if (bill.bytes != 0 && !charge) return nullptr;
    std::shared_ptr<const T> shared(new T(std::move(value)),
                                    [pool = this->shared_from_this(), hash, charge](const T* unused) {
                                      pool->forget({hash, unused});
                                      delete unused;
                                    });
    entries_.emplace(Key{hash, shared.get()}, shared);
    return shared;
  }

 private:
  /// Ordered, so that values which were made to share a hash cost no more than a few comparisons.
  struct Key {
    std::size_t hash;
    /// Valid while the entry exists, even after its last user has let go.
    const T* value;

    bool operator<(const Key& other) const {
      return hash != other.hash ? hash < other.hash : value != other.value && *value < *other.value;
    }
  };

  void forget(const Key& key) {
    const std::lock_guard lock(mutex_);
    // An equal value may have taken its place.
    const auto found = entries_.find(key);
    if (found != entries_.end() && found->first.value == key.value) entries_.erase(found);
  }

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<const T>> entries_;
};

/// From the process's one pool of T. Equal values must have equal hashes.
template <class T>
std::shared_ptr<const T> intern(T& value, std::size_t hash, const Bill& bill = {}) {
  static const auto pool = std::make_shared<InternPool<T>>();
  return pool->share(value, hash, bill);
}

}  // namespace draino::kube
