// Answers a tenant's history, drain and release.
#pragma once

#include <string>
#include <vector>

#include "draino/plan/answerer.hpp"

namespace draino::plan {

/// The part of an Answerer for History, Drain and Release, which are about whole nodes of the tenant's grant.
class NodeCommand {
 public:
  NodeCommand(const drain::Engine& engine, const std::string& ns, const Question& question)
      : engine_(engine), ns_(ns), question_(question) {}

  static bool answers(Question::Command command) {
    using enum Question::Command;
    return command == History || command == Drain || command == Release;
  }

  /// Once for each node of the cluster.
  void lookAt(const std::string& node);
  void finish(Answer& answer);

 private:
  std::string refusal() const;

  const drain::Engine& engine_;
  const std::string& ns_;
  const Question& question_;
  std::vector<NodeStanding> found_;
  std::size_t leftOut_ = 0;
  /// The tenant's requests on other nodes than those found.
  std::size_t otherRequests_ = 0;
};

}  // namespace draino::plan
