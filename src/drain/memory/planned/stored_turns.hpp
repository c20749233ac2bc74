// The turns that must outlast their nodes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "draino/model/handover.hpp"
#include "memory/counters.hpp"

namespace draino::drain {

/// A copy of each turn that is open or has failed, for the Lease. It is made before the node's first eviction, since
/// anyone may delete the node from then on, with no leader there to see it. The keys are those of turnId().
class StoredTurns {
 public:
  struct Entry {
    model::StoredTurn stored;
    /// A node that is seen to join after this is new, even if it was created in the second of `newestNodeAt`.
    model::Instant knownSince;
    bool saved = false;

    // Once the node is gone.
    /// The policy that carried the turn's work on as the node went.
    std::string successor;
    Usage usage;
    /// The keys of the starts of the rolls that it counts for.
    std::vector<std::string> rolls;
  };

  explicit StoredTurns(ChangeLog& changes) : changes_(changes) {}

  /// Adds the turn, or brings its copy up to date.
  Entry& put(model::StoredTurn stored, model::Instant now);
  void erase(const std::string& id);
  const std::map<std::string, Entry>& all() const { return entries_; }
  /// Null if there is none.
  const Entry* find(const std::string& id) const;
  /// Those of the node that has this name now, or had it.
  std::vector<std::string> idsOn(const std::string& node) const;

  /// By turn, how many ready pods each open one wants the workload to have.
  const std::map<std::string, int>& goalsFor(const std::string& workload) const;

  std::size_t controlPlaneNodes() const { return controlPlaneNodes_; }
  void setControlPlaneNodes(std::size_t count);

  void markSaved(const std::vector<model::StoredTurn>& stored);
  bool takeChanged() { return std::exchange(changed_, false); }
  /// As many as the Lease has room for. The others count as saved.
  std::vector<model::StoredTurn> toStore();

 private:
  void index(const std::string& id, const model::StoredTurn& stored, bool present);
  void markSaved(Entry& entry);

  ChangeLog& changes_;
  std::map<std::string, Entry> entries_;
  std::set<std::pair<std::string, std::string>> idsByNode_;
  std::map<std::string, std::map<std::string, int>> goals_;
  std::size_t controlPlaneNodes_ = 0;
  bool changed_ = false;
};

}  // namespace draino::drain
