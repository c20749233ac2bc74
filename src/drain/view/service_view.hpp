// What a rule may read that is about no one node.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "memory/service_state.hpp"

namespace draino::drain {

/// Read-only. Whatever is read through it that can change is noted in its Wakeups, so an answer is worked out again
/// exactly when it may differ. It must not outlive any change of state.
class ServiceView {
 public:
  /// With no `wakeups`, it is for an answer that is not kept, and so need wake nobody.
  explicit ServiceView(const ServiceState& service, Wakeups* wakeups = nullptr)
      : service_(&service), wakeups_(wakeups) {}

  const policy::Settings& settings() const { return service_->cluster.settings(); }
  model::Moment now() const { return service_->cluster.now(); }
  /// Until it is true, the reader is woken at the deadline.
  bool passed(model::Instant deadline) const { return alarm().passed(deadline, now().steady); }
  bool passed(model::WallTime deadline) const { return passed(now().steady + (deadline - now().wall)); }
  Alarm& alarm() const { return wakeups_ != nullptr ? wakeups_->alarm : unheard_; }
  void wakeOn(Wakeups more) const {
    if (wakeups_ != nullptr) wakeups_->add(std::move(more));
  }

  const NamespaceSettings& namespaceSettings(const std::string& ns) const;
  /// Null unless it is in force, and acts.
  const BoundPolicy* actingPolicy(const std::string& id) const;
  std::vector<const BoundPolicy*> actingPoliciesOf(const std::string& ns) const;
  /// That of the policy's namespace.
  const model::RollControl& rollControlOf(const std::string& policy) const;

  /// Null if there is none.
  const TrackedNode* nodeNamed(const std::string& name) const;
  const std::vector<PodPtr>& podsOn(const std::string& node) const;
  std::vector<const TrackedNode*> nodesCreatedSince(model::WallTime time) const;
  /// By the API server's clock. It wakes nobody.
  model::WallTime newestNodeAt() const { return service_->cluster.newestNodeAt(); }
  std::size_t clusterNodes() const;
  std::size_t grantedNodes(const std::string& ns) const;
  /// How many are gone, and not replaced.
  std::size_t missingControlPlaneNodes() const;

  /// For what they tell of this node, which may be gone.
  const Remediations& remediationsOf(const std::string& node) const;
  /// For what they tell of this workload.
  const WorkloadHealth& healthOf(const std::string& workload) const;
  const EvictedPods::OfWorkload& evictedOf(const std::string& workload) const;
  /// By turn, how many ready pods each open one wants the workload to have.
  const std::map<std::string, int>& goalsFor(const std::string& workload) const;
  /// Of an id that goalsFor() has given.
  const model::TurnRecord& openTurn(const std::string& id) const;
  /// For Count::PolicyNodesLeft and Count::RollNodesLeft.
  bool hasNodesLeft(const Counter& counter) const;
  /// Null if it has no pod left.
  const Gang* gang(const std::string& key) const;
  const std::set<const Gang*>& groupsOf(const std::string& service) const;
  std::optional<model::Instant> lostGroupAt(const std::string& service) const;
  const GangTurns::Eviction* lastEvictionOf(const std::string& service) const;
  /// For what they tell of the turn with this id, or of the restarts of the gang with this key.
  const GangTurns& gangTurns(const std::string& name) const;
  /// Whether nodes of the policy's planned work are to go before one with this burden.
  bool anyAheadOf(Burden burden, const std::string& policy) const;
  PdbCheck pdbCheck(const model::Pod& pod) const;
  const Failures::OfPolicy& failuresOf(const std::string& policy) const;
  // These three wake a queue, and no node.
  const SettledTurns::OfWork& settledIn(const std::string& work) const { return service_->settled.of(work); }
  /// Null unless the roll with this startKey() has begun.
  const model::RollStart* rollStart(const std::string& key) const;
  std::size_t counted(Count count, const std::string& scope) const { return service_->counters.count({count, scope}); }
  /// By its Budget::key.
  BudgetUse::Use useOf(const std::string& budget) const;

 protected:
  void read(Topic::Kind kind, const std::string& name = {}) const {
    if (wakeups_ != nullptr) wakeups_->topics.insert({kind, name});
  }
  const ServiceState& service() const { return *service_; }
  Wakeups* wakeups() const { return wakeups_; }
  void noteIn(Wakeups* wakeups) { wakeups_ = wakeups; }

 private:
  const ServiceState* service_;
  Wakeups* wakeups_;
  mutable Alarm unheard_;
};

}  // namespace draino::drain
