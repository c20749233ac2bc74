// Answers a tenant's `drainoctl roll`.
#pragma once

#include <string>

#include "draino/plan/answerer.hpp"

namespace draino::plan {

/// The part of an Answerer for Roll, and for one page of Turns.
class WorkCommand {
 public:
  WorkCommand(const drain::Engine& engine, const std::string& ns, const Question& question);

  static bool answers(Question::Command command) {
    return command == Question::Command::Roll || command == Question::Command::Turns;
  }

  /// Looks at one more node. Returns false once the page is full, or there is none left.
  bool advance();
  Answer finish();

 private:
  void addGoneNodes();
  void keepWithinGrant();

  const drain::Engine& engine_;
  const std::string& ns_;
  Answer answer_;
  std::string cursor_;
};

}  // namespace draino::plan
