#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace draino::kube {

template <class... Parts>
void hashInto(std::size_t& hash, const Parts&... parts) {
  ((hash = hash * 1099511628211U ^ std::hash<Parts>{}(parts)), ...);
}

/// Shares equal values, and forgets each when its last user lets go. Thread-safe.
template <class T>
class InternPool : public std::enable_shared_from_this<InternPool<T>> {
 public:
  std::shared_ptr<const T> share(T value, std::size_t hash) {
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = entries_.equal_range(hash); entry != end; ++entry) {
      if (*entry->second.address != value) continue;
      if (auto shared = entry->second.weak.lock()) return shared;
    }
    std::shared_ptr<const T> shared(new T(std::move(value)), [pool = this->shared_from_this(), hash](const T* unused) {
      pool->forget(unused, hash);
      delete unused;
    });
    entries_.emplace(hash, Entry{shared.get(), shared});
    return shared;
  }

 private:
  struct Entry {
    /// Valid while the entry exists, even after `weak` has expired.
    const T* address;
    std::weak_ptr<const T> weak;
  };

  void forget(const T* address, std::size_t hash) {
    const std::lock_guard lock(mutex_);
    const auto [first, end] = entries_.equal_range(hash);
    entries_.erase(std::find_if(first, end, [&](const auto& entry) { return entry.second.address == address; }));
  }

  std::mutex mutex_;
  std::unordered_multimap<std::size_t, Entry> entries_;
};

/// From the process's one pool of T. Equal values must have equal hashes.
template <class T>
std::shared_ptr<const T> intern(T value, std::size_t hash) {
  static const auto pool = std::make_shared<InternPool<T>>();
  return pool->share(std::move(value), hash);
}

}  // namespace draino::kube
