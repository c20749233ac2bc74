// Finds, reads and patches the nodes that a command names.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/source.hpp"
#include "draino/plan/answerer.hpp"

namespace draino::cli {

options::Flag selectorFlag();

/// The nodes that a command is about. With neither part, all that have a history.
struct NodeChoice {
  std::set<std::string> names;
  std::optional<model::Selector> selector;

  /// From the arguments and -l.
  static model::Result<NodeChoice> of(const Invocation& call);
  bool empty() const { return names.empty() && !selector; }
};

/// Reads and writes nodes with the user's own rights. Without those, it has the service do so within the grant.
class NodeAccess {
 public:
  using Standings = model::Result<std::vector<plan::NodeStanding>>;

  NodeAccess(const Invocation& call, Source& source) : call_(call), source_(source) {}

  /// A named node that is not there is left out.
  Standings look(const NodeChoice& choice);
  /// These two give the nodes as they were before, and write nothing if one is missing.
  Standings request(const NodeChoice& choice, const model::DrainRequest& request);
  Standings release(const NodeChoice& choice);

  /// Known after the first call.
  bool asTenant() const { return asTenant_; }
  std::vector<std::string> takeNotes() { return std::exchange(notes_, {}); }

 private:
  using PatchFor = std::function<plan::PatchIfAny(const model::Node&)>;

  model::Result<std::vector<model::Node>> list(const NodeChoice& choice);
  Standings write(const NodeChoice& choice, const PatchFor& patchFor, const plan::Question& asTenant);
  Standings ask(const NodeChoice& choice, plan::Question question);

  const Invocation& call_;
  Source& source_;
  bool asTenant_ = false;
  std::vector<std::string> notes_;
};

std::set<std::string> namesOf(const std::vector<plan::NodeStanding>& nodes);
/// Null if it is not among them.
const plan::NodeStanding* findStanding(const std::vector<plan::NodeStanding>& nodes, const std::string& name);

}  // namespace draino::cli
