// Prints the progress and the result of `drainoctl drain`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands/drain/drain_progress.hpp"

namespace draino::cli {

/// On a terminal, a table that is drawn again in place. Elsewhere, a line for each change.
class DrainDisplay {
 public:
  explicit DrainDisplay(const Console& console) : console_(console) {}

  /// `fault` says why the nodes may be out of date, if they may.
  void show(const std::vector<FollowedNode>& nodes, const std::string& fault);

 private:
  void redraw(const std::vector<FollowedNode>& nodes, const std::string& fault);

  const Console& console_;
  std::size_t linesDrawn_ = 0;
  std::map<std::string, std::string> lastLines_;
};

/// The command that puts these nodes back.
std::string releaseCommandFor(const Invocation& call, const std::vector<std::string>& nodes);
/// The last lines, or all the JSON.
void printDrainResult(const Invocation& call, const model::DrainRequest& request,
                      const std::vector<FollowedNode>& nodes, bool timedOut);

}  // namespace draino::cli
