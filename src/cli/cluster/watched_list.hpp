// Keeps a list up to date, for the commands that keep running.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draino/kube/informer.hpp"

namespace draino::cli {

/// What a Source needs of a WatchedList, whatever its kind.
class AnyWatchedList {
 public:
  virtual ~AnyWatchedList() = default;

  /// Why it may be out of date. Empty while its watch works.
  std::string fault;
  /// For a list that failed: when it is worth another try.
  std::chrono::steady_clock::time_point retryAt = std::chrono::steady_clock::time_point::max();
};

/// One list, kept current by a watch. A list that failed stays as it is, and its owner makes a new one.
template <class T>
class WatchedList final : public AnyWatchedList {
 public:
  using Listed = kube::Listed<std::vector<T>>;

  WatchedList(kube::Client& client, kube::Scope scope, const kube::Kind<T>& kind, Listed first)
      : error_(std::move(first.error)), status_(first.status) {
    replace(std::move(first.items));
    if (!error_.empty()) {
      // Rights and kinds seldom change.
      retryAt = std::chrono::steady_clock::now() + std::chrono::seconds(status_ == 403 || status_ == 404 ? 60 : 1);
      return;
    }
    kube::Sink<T> sink{.replace = [this](std::vector<T> all) { replace(std::move(all)); },
                       .put = [this](T object) { put(std::move(object)); },
                       .remove = [this](const T& object) { objects_.erase(keyOf(object)); },
                       .live = [this](bool live) { fault = live ? "" : "a watch has ended"; },
                       .failed = [this](const std::string& message) { fault = message; }};
    informer_.emplace(client, kube::InformerOptions{std::move(scope)}, std::move(sink), kind);
  }

  Listed current() const {
    Listed listed{.error = error_, .status = status_};
    listed.items.reserve(objects_.size());
    for (const auto& [key, object] : objects_) listed.items.push_back(object);
    return listed;
  }

 private:
  static std::string keyOf(const T& object) {
    if constexpr (requires { object.ns(); }) {
      return object.ns() + '/' + object.name;
    } else if constexpr (requires { object.ns; }) {
      return object.ns + '/' + object.name;
    } else {
      return object.name;
    }
  }

  void put(T object) {
    std::string key = keyOf(object);
    objects_.insert_or_assign(std::move(key), std::move(object));
  }

  void replace(std::vector<T> all) {
    objects_.clear();
    for (T& object : all) put(std::move(object));
  }

  std::string error_;
  int status_;
  std::map<std::string, T> objects_;
  std::optional<kube::Informer<T>> informer_;
};

}  // namespace draino::cli
