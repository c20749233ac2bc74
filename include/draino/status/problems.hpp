// Finds what in the status needs a person.
#pragma once

#include <string>
#include <vector>

#include "draino/status/view.hpp"

/// What in a view needs a person, whose it is, and what mends it.
namespace draino::status {

struct Problem {
  /// The word of a reason or of a pod's obstacle, or `awaits-release`, `late`, `rejected`, `no-leader`, `no-answer` or
  /// `no-namespace`.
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
  /// That of the first node, or of the work. Empty if it is about neither, or the reader may not know.
  std::string policy;
};

/// One for each thing to mend, such as a budget or a policy's halt. The most urgent come first.
std::vector<Problem> problemsOf(const View& view);

/// The node and the cause. Not yet printable.
std::string failureText(const drain::FailureReport& failure);

/// The node is out of service, or has pods in the way, until a person acts.
bool isStuck(const View& view, const Node& node);

}  // namespace draino::status
