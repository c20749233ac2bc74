// All that could change an answer about a node.
#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/reason.hpp"
#include "types/alarm.hpp"
#include "types/effects.hpp"
#include "types/topics.hpp"

namespace draino::drain {

/// All that a limit may know of a write. So every limit gives the same answer to all the nodes of one queue.
struct QueueKey {
  std::string policy;
  ClaimKind kind = ClaimKind::Fault;
  Effects effects;
  /// Requests share one id, and each brings its own action or none.
  bool hasActions = false;
  bool controlPlane = false;
  /// The policies that select the node, and whose own limits bind the work.
  std::vector<std::string> owners;
  bool shortOfTime = false;
  /// As in Turn.
  bool hasJobs = false;
  bool goesAlone = false;

  auto operator<=>(const QueueKey&) const = default;
};

/// A change of the node itself is not listed. A NodeView fills this in as it is read, so nobody lists wake-ups by hand.
struct Wakeups {
  std::set<Topic> topics;
  Alarm alarm;
  /// The queues in which the node waits, each with the reason that its limit gave.
  std::vector<std::pair<QueueKey, Reason>> queues;

  void add(Wakeups other) {
    topics.merge(other.topics);
    alarm.by(other.alarm.due);
    queues.insert(queues.end(), other.queues.begin(), other.queues.end());
  }
};

}  // namespace draino::drain
