// A queue that keeps one tenant from crowding out the others.
#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace draino::kube {

struct FairLimits {
  /// Items under way at once.
  std::size_t slots = 0;
  /// An owner that holds a slot gets another only while it holds fewer than are free of these. So one owner takes at
  /// most half of them, and the slots past them go only to owners that hold none.
  std::size_t sharedSlots = 0;
  std::size_t waiting = 0;
};

/// Items that wait for a slot. Their owners take turns, and no owner can use up the slots or the room to wait.
template <class Item>
class FairQueue {
 public:
  explicit FairQueue(FairLimits limits) : limits_(limits) {}

  /// If the queue is then too full, returns the newest item of the owner that has the most.
  std::optional<Item> push(const std::string& owner, Item item) {
    const auto entry = line(owner);
    entry->second.items.push_back(std::move(item));
    if (waiting_ <= limits_.waiting) return std::nullopt;
    const auto longest = std::ranges::max_element(turns_, {}, [](Entry each) { return each->second.items.size(); });
    Item dropped = std::move((*longest)->second.items.back());
    (*longest)->second.items.pop_back();
    --waiting_;
    const Entry loser = *longest;
    if (loser->second.items.empty()) turns_.erase(longest);
    forgetIfIdle(loser);
    return dropped;
  }

  /// For an item that was taken and is to be tried again. It goes ahead of its owner's others.
  void putBack(const std::string& owner, Item item) { line(owner)->second.items.push_front(std::move(item)); }

  bool ready() const { return nextTurn() != turns_.end(); }

  /// Only if ready(). The item holds a slot until release().
  Item take() {
    const auto turn = nextTurn();
    Owner& owner = (*turn)->second;
    Item item = std::move(owner.items.front());
    owner.items.pop_front();
    --waiting_;
    ++owner.held;
    ++held_;
    if (owner.items.empty()) {
      turns_.erase(turn);
    } else {
      turns_.splice(turns_.end(), turns_, turn);
    }
    return item;
  }

  void release(const std::string& owner) {
    const auto entry = owners_.find(owner);
    --entry->second.held;
    --held_;
    forgetIfIdle(entry);
  }

 private:
  struct Owner {
    std::list<Item> items;
    std::size_t held = 0;
  };
  using Entry = typename std::map<std::string, Owner>::iterator;

  /// Makes ready for one more item of this owner.
  Entry line(const std::string& owner) {
    const auto entry = owners_.try_emplace(owner).first;
    if (entry->second.items.empty()) turns_.push_back(entry);
    ++waiting_;
    return entry;
  }

  // Only owners that hold a slot are passed over, so this takes at most `slots` steps.
  auto nextTurn() const {
    if (held_ >= limits_.slots) return turns_.end();
    return std::ranges::find_if(turns_, [this](Entry each) {
      return each->second.held == 0 || each->second.held + held_ < limits_.sharedSlots;
    });
  }

  void forgetIfIdle(Entry entry) {
    if (entry->second.held == 0 && entry->second.items.empty()) owners_.erase(entry);
  }

  FairLimits limits_;
  std::map<std::string, Owner> owners_;
  /// The owners that have items waiting.
  std::list<Entry> turns_;
  std::size_t waiting_ = 0;
  std::size_t held_ = 0;
};

}  // namespace draino::kube
