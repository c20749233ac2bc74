#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "breakers.hpp"
#include "budgets.hpp"
#include "draino/drain/engine.hpp"
#include "draino/drain/timed_queue.hpp"
#include "grant_sizes.hpp"
#include "heartbeats.hpp"
#include "pod_index.hpp"
#include "room.hpp"
#include "rulebook.hpp"
#include "spacing.hpp"
#include "tally.hpp"
#include "tracked_node.hpp"

namespace draino::drain {

/// All that decisions are made from.
struct World {
  World(policy::Settings flags, OwnPod self, model::Moment start)
      : settings(std::move(flags)), ownPod(std::move(self)), now(start) {}
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  const policy::Settings settings;
  const OwnPod ownPod;
  /// The UID of the own pod's controller, once that pod has been seen.
  std::string ownController;
  model::Moment now;

  std::map<std::string, TrackedNode> nodes;
  /// The nodes that have a Case.
  std::set<std::string> openNodes;
  /// Those that hold a drain slot.
  std::set<std::string> drainingNodes;
  bool nodesListed = false;
  PodIndex pods;
  Budgets budgets;
  Heartbeats heartbeats;
  Rulebook rulebook{settings};
  GrantSizes grantSizes;
  /// Owns a node that is supposed triggered, if no policy would.
  Rule standIn{std::make_shared<policy::Policy>(settings.defaults), "defaults", {.nodes = model::Selector{}}};

  Tally tally;
  Breakers breakers{settings.limits};
  Spacing spacing;
  RateLimit evictionRate{settings.limits.evictionRate};
  Room room;

  TrackedNode* find(const std::string& name) {
    const auto found = nodes.find(name);
    return found == nodes.end() ? nullptr : &found->second;
  }
  const TrackedNode* find(const std::string& name) const {
    const auto found = nodes.find(name);
    return found == nodes.end() ? nullptr : &found->second;
  }
  /// Null unless the node has a record that this installation wrote.
  const model::Record* ownRecord(const model::Node& node) const {
    return node.record && settings.wrote(*node.record) ? &*node.record : nullptr;
  }
};

}  // namespace draino::drain
