// The nodes that wait only for their turn in planned work, in the order in which they should have it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::drain {

/// What a node has that takes long to move. Those with the least go first, across waves.
enum class Burden : std::uint8_t { None, Jobs, Gang };

/// A node's place in one policy's planned work. The least goes first.
struct Rank {
  bool laterWave = false;
  std::string wave;
  Burden burden = Burden::None;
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
    /// Those with a greater burden wait for it.
    bool isAhead = false;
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
  /// The same of those that are ahead: with no burden, and with jobs.
  std::array<std::map<std::string, std::size_t>, 2> ahead;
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

  const std::map<std::string, std::size_t>& aheadWith(Burden burden) const {
    return ahead.at(static_cast<std::size_t>(burden));
  }
};

}  // namespace draino::drain
