#include "predecessors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

/// Extends `path` along `after` until it is back at its first name. Returns false if it never is.
bool findCycle(std::span<const Policy> policies, std::vector<std::string>& path, std::set<std::string>& visited) {
  const auto last = std::ranges::find(policies, path.back(), &Policy::name);
  if (last == policies.end() || !visited.insert(last->name).second) return false;
  for (const std::string& name : last->after) {
    path.push_back(name);
    if (name == path.front() || findCycle(policies, path, visited)) return true;
    path.pop_back();
  }
  return false;
}

}  // namespace

void checkPredecessors(Reader& reader, std::span<const Policy> policies, std::span<const std::size_t> offsets) {
  for (std::size_t index = 0; index < policies.size(); ++index) {
    for (const std::string& name : policies[index].after) {
      const auto other = std::ranges::find(policies, name, &Policy::name);
      if (other == policies.end()) {
        reader.error(offsets[index], "after: this ConfigMap has no policy named " + model::quote(name),
                     "name a policy of the same configs list");
      } else if (other->roll.empty() && !other->hasRecurringWork()) {
        reader.warning(offsets[index], "after: " + model::quote(name) + " has no roll, so nothing is waited for",
                       "give both policies their roll in one edit");
      } else if (!other->roll.empty() && !policies[index].roll.empty() && other->roll != policies[index].roll) {
        reader.warning(offsets[index],
                       fmt::format("after: {} has another roll, {}, which may not test the same patch",
                                   model::quote(name), model::quote(other->roll)),
                       "give both policies the same roll, in one edit");
      }
    }
    std::vector<std::string> path{policies[index].name};
    if (std::set<std::string> visited; findCycle(policies, path, visited)) {
      return reader.error(offsets[index],
                          fmt::format("after: this is a cycle, so none could start: {}", fmt::join(path, " after ")),
                          "remove after from the policy that goes first");
    }
  }
}

}  // namespace draino::policy
