// The nodes that wait only for their turn in planned work, in the order in which they should have it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::drain {

/// A node's place in one policy's planned work. The least goes first.
struct Rank {
  bool laterWave = false;
  std::string wave;
  /// Negated: the work that is left for the node's busiest budget, and for all of its budgets.
  int busiest = 0;
  int all = 0;
  /// The pods that would move twice if the node went now.
  int movedTwice = 0;

  auto operator<=>(const Rank&) const = default;
};

/// What one node's drain needs of one budget.
struct Demand {
  /// The hash of its Budget::key. A clash can only spoil the order.
  std::size_t budget = 0;
  /// How many turns' time the node's pods keep the budget from others.
  float turns = 0;
  /// Their number, over the number that may be missing at once.
  float share = 0;
};

/// Those of one policy. schedule/roll_order.hpp fills it in.
struct WaitingNodes {
  struct Node {
    Rank rank;
    model::WallTime createdAt;
    /// Empty until they are needed.
    std::optional<std::vector<Demand>> demands;
  };
  struct Place {
    Rank rank;
    model::WallTime createdAt;
    std::string node;

    auto operator<=>(const Place&) const = default;
  };

  std::unordered_map<std::string, Node> nodes;
  std::set<Place> order;
  /// How many nodes each wave has.
  std::map<std::string, std::size_t> waves;
  /// The one that is out, or goes next.
  std::optional<std::string> wave;
  /// How many have come or gone since its nodes were ranked.
  std::size_t changes = 0;
  /// No turn of the work had settled as they were.
  bool awaitsFirstTurn = true;
  /// As WorkLeft has it.
  double budgetTurnsPerNode = 0;
  /// The budgets that have held a node in this run of the Scheduler.
  std::set<std::size_t> spent;
};

}  // namespace draino::drain
