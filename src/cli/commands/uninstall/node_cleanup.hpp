// Decides what comes off a node when an installation is removed, and what stays.
#pragma once

#include <string>
#include <vector>

#include "commands/uninstall/fault_finder.hpp"
#include "commands/uninstall/marked_node.hpp"
#include "draino/model/node.hpp"
#include "draino/policy/settings.hpp"

namespace draino::cli {

struct CleanupRules {
  policy::Settings settings;
  /// There is no other installation, so the marks that name none are this one's.
  bool alone = false;
  /// Gives up what would be kept for safety's sake.
  bool force = false;
  FaultFinder faults;
};

struct Leftover {
  std::string what;
  std::string reason;
  /// It is not this installation's, and no later run will remove it.
  bool foreign = false;
};

struct NodeCleanup {
  model::NodePatch patch;
  /// What the patch removes. If nothing, it is not to be sent.
  std::vector<std::string> removed;
  std::vector<std::string> conditions;
  std::vector<Leftover> kept;
  /// The node stays out of service, and so does all that belongs to its repair.
  bool held = false;
};

NodeCleanup cleanupOf(const MarkedNode& marked, const CleanupRules& rules, model::WallTime now);

}  // namespace draino::cli
