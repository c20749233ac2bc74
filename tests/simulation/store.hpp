// The fake API server's storage, with its whole history.
#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "objects.hpp"
#include "support/virtual_executor.hpp"

namespace draino::sim {

/// The history of one kind, as lists and watches read it.
class Feed {
 public:
  struct Event {
    Version version = 0;
    Instant at;
    const char* type = "";
    std::string json;
  };

  virtual ~Feed() = default;
  /// The objects' JSON, by name.
  virtual std::vector<std::string> listAt(Version version) const = 0;

  std::span<const Event> after(Version version) const {
    return {std::ranges::upper_bound(events_, version, {}, &Event::version), events_.end()};
  }

  /// When the first change from that version on was made.
  WallTime timeOf(Version version) const {
    return test::VirtualExecutor::kStart + (after(version - 1).front().at - events_.front().at);
  }

  const std::string& jsonOf(const Meta& object) const { return after(object.version - 1).front().json; }

  /// Called after each change. None may change the store.
  std::list<std::function<void()>> listeners;

 protected:
  std::vector<Event> events_;
};

template <class T>
using Objects = std::map<std::string, std::shared_ptr<const T>>;

template <class T>
const T* lookUp(const Objects<T>& objects, const std::string& key) {
  const auto found = objects.find(key);
  return found == objects.end() ? nullptr : found->second.get();
}

/// Every version that each object of one kind has had. A reference to one stays valid for the whole run.
template <class T>
class Store final : public Feed {
 public:
  /// All stores share the counter of versions, and how far the served versions are behind it.
  Store(const test::VirtualExecutor& clock, Version& latest, const Version& setback)
      : clock_(clock), latest_(latest), setback_(setback) {}

  const Objects<T>& all() const { return objects_; }
  const T* find(const std::string& key) const { return lookUp(objects_, key); }

  const T& put(T object) {
    object.servedVersion = latest_ + 1 - setback_;
    return store(std::move(object));
  }

  template <class Change>
  const T& change(T object, Change apply) {
    apply(object);
    return put(std::move(object));
  }

  void remove(T object) {
    object.version = ++latest_;
    object.servedVersion = latest_ - setback_;
    undo_.emplace_back(object.key(), std::move(objects_.extract(object.key()).mapped()));
    publish("DELETED", object);
  }

  /// Brings back every object as it was served then. The history only grows, for the oracle's sake.
  void restore(Version version) {
    const Objects<T> then = at(version);
    for (const auto& [key, object] : Objects<T>(objects_)) {
      if (!then.contains(key)) remove(*object);
    }
    for (const auto& [key, object] : then) {
      const T* undone = find(key);
      if (undone == object.get()) continue;
      T restored = *object;
      if constexpr (std::is_same_v<T, ConfigMap>) {
        // A process may have accepted an edit that is now undone, and keeps it in force through a bad one.
        if (undone != nullptr)
          restored.edits.insert(restored.edits.end() - 1, undone->edits.begin(), undone->edits.end());
      }
      if constexpr (std::is_same_v<T, Node>) {
        // A process takes a node that it sees join for a new one, whatever its age.
        if (undone == nullptr) restored.createdAt = std::max(restored.createdAt, test::VirtualExecutor::kStart);
      }
      store(std::move(restored));
    }
  }

  Objects<T> at(Version version) const {
    Objects<T> objects = objects_;
    for (std::size_t index = events_.size(); index-- > 0 && events_[index].version > version;) {
      const auto& [key, before] = undo_[index];
      objects.erase(key);
      if (before) objects.emplace(key, before);
    }
    return objects;
  }

  /// Whether the object under the key passes the test, or once did.
  template <class Test>
  bool everWas(const std::string& key, Test test) const {
    const auto passed = [&](const auto& past) { return past.first == key && past.second && test(*past.second); };
    return (find(key) != nullptr && test(*find(key))) || std::ranges::any_of(undo_, passed);
  }

  std::vector<std::string> listAt(Version version) const override {
    std::vector<std::string> items;
    for (const auto& [key, object] : at(version)) items.push_back(jsonOf(*object));
    return items;
  }

 private:
  const T& store(T object) {
    object.version = ++latest_;
    const bool added = object.uid.empty();
    if (added) {
      object.uid = "uid-" + std::to_string(latest_);
      object.createdAt = clock_.now().wall;
    }
    const auto fresh = std::make_shared<const T>(std::move(object));
    undo_.emplace_back(fresh->key(), std::exchange(objects_[fresh->key()], fresh));
    publish(added ? "ADDED" : "MODIFIED", *fresh);
    return *fresh;
  }

  void publish(const char* type, const T& object) {
    events_.push_back({latest_, clock_.now().steady, type, toJson(object)});
    for (const auto& listener : listeners) listener();
  }

  const test::VirtualExecutor& clock_;
  Version& latest_;
  const Version& setback_;
  Objects<T> objects_;
  /// For each event, its key and what that held before.
  std::vector<std::pair<std::string, std::shared_ptr<const T>>> undo_;
};

}  // namespace draino::sim
