// Finds what in the status needs a person.
#pragma once

#include <string>
#include <vector>

#include "draino/status/view.hpp"

/// What in a view needs a person, whose it is, and what mends it.
namespace draino::status {

struct Problem {
  /// The word of a reason or of a pod's obstacle, `rejected` or `no-leader`.
  std::string kind;
  std::string meaning;
  /// The namespace that can mend it. Empty for the platform.
  std::string owner;
  /// This and the command are about the first of the nodes.
  std::string detail;
  std::string advice;
  /// Safe to paste into a shell. Empty if no one command helps.
  std::string command;
  std::vector<std::string> nodes;
};

/// One for each kind and owner. Those of nodes that are out of service come first.
std::vector<Problem> problemsOf(const View& view);

/// The node is out of service, or has pods in the way, until a person acts.
bool isStuck(const View& view, const Node& node);

}  // namespace draino::status
