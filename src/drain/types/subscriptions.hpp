// Who is woken by which topic.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "types/topics.hpp"

namespace draino::drain {

/// An answer that is kept, and must be worked out again when a topic that it read changes.
struct Subscriber {
  enum class Kind : std::uint8_t { Triggers, Decision, Placement, Recycling, Pods, Repairs, GoneNode, Gangs };

  Kind kind = Kind::Decision;
  /// Of a node; for Recycling and Gangs, of a policy; for GoneNode, of its turn.
  std::string name;

  auto operator<=>(const Subscriber&) const = default;
};

/// Who depends on which topics. The two maps always mirror each other.
class Subscriptions {
 public:
  /// Replaces the subscriber's topics.
  void set(const Subscriber& subscriber, std::set<Topic> topics) {
    if (const auto known = byReader_.find(subscriber); known != byReader_.end()) {
      if (known->second == topics) return;
      for (const Topic& topic : known->second) {
        const auto readers = byTopic_.find(topic);
        readers->second.erase(subscriber);
        if (readers->second.empty()) byTopic_.erase(readers);
      }
      byReader_.erase(known);
    }
    for (const Topic& topic : topics) byTopic_[topic].insert(subscriber);
    if (!topics.empty()) byReader_.emplace(subscriber, std::move(topics));
  }

  const std::set<Subscriber>& to(const Topic& topic) const {
    static const std::set<Subscriber> none;
    const auto found = byTopic_.find(topic);
    return found == byTopic_.end() ? none : found->second;
  }

  /// The names of the topics of this kind that someone depends on.
  std::vector<std::string> namesOf(Topic::Kind kind) const {
    std::vector<std::string> names;
    for (auto each = byTopic_.lower_bound({kind, {}}); each != byTopic_.end() && each->first.kind == kind; ++each) {
      names.push_back(each->first.name);
    }
    return names;
  }

 private:
  std::map<Subscriber, std::set<Topic>> byReader_;
  std::map<Topic, std::set<Subscriber>> byTopic_;
};

}  // namespace draino::drain
