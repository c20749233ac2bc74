// Keeps the conditions that tell other tools how far a drain has got.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "context.hpp"
#include "draino/drain/timed_queue.hpp"

namespace draino::controller {

/// Keeps the node conditions DrainScheduled, DrainInProgress and Drained in step with the record. They are only for
/// others to read: no decision depends on them.
class NodeConditions {
 public:
  explicit NodeConditions(const Context& context) : context_(context) {}

  void replace(const std::vector<capacity::NodePtr>& nodes);
  void put(const model::Node& node);
  void remove(const std::string& node);

  void writeDue();
  std::optional<model::Instant> nextWrite() const;

 private:
  struct Entry {
    std::string resourceVersion;
    std::optional<model::NodeState> state;
    std::optional<model::WallTime> scheduledAt;
    model::DrainConditions observed;
    bool writing = false;
    int failures = 0;
  };

  /// The conditions that differ from what they should be.
  model::DrainConditions changes(const Entry& entry, const drain::NodeReport& report) const;
  /// What a cordoned node waits for can change while the node does not.
  void reviewWaiting();
  void write(const std::string& node, Entry& entry);

  const Context& context_;
  std::map<std::string, Entry> nodes_;
  drain::TimedQueue writes_;
  model::Instant nextReview_;
  /// The engine has reconciled since the last review.
  bool reviewOwed_ = false;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
