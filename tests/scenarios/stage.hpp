#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "draino/drain/engine.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::scenarios {

/// A cluster on paper with an engine in it. It carries out the engine's actions, and writes down what they did.
class Stage {
 public:
  Stage();

  void restart();
  /// The same, with nothing left of the handover.
  void loseLease();
  void wait(model::Duration duration);
  /// Steps until the engine has nothing more to do at this moment.
  void settle();
  /// Returns whether there may be more to do.
  bool step();
  /// Has the engine decide everything anew, and says what that changed. Nothing should.
  std::string missedWakeups();
  /// One line for each moment at which something was done.
  std::vector<std::string> takeTranscript();

  /// Gives a changed node a new version, and shows it to the engine.
  void publish(model::Node& node);
  void putPod(model::Pod pod);
  void removePod(const std::string& key);
  void putBudget(model::Pdb budget);
  void loadPolicy(const std::string& ns);
  /// The kind that the first action with a template makes. Empty if there is none.
  std::string remediationKind() const;
  void putMaintenanceLease(const std::string& node, const std::string& holder, model::Duration duration,
                           model::Duration ahead = {});
  void release(const std::string& what);
  /// Of etcd. Restoring it takes nodes, pods and versions back, and the engine lists them afresh.
  void snapshot();
  void restore();
  std::vector<model::Supporting> claims() const;
  /// The cluster as drainoctl would read it.
  plan::Inputs inputs() const;

  std::unique_ptr<drain::Engine> engine;
  model::Moment now;
  /// By how much the service's clock is ahead of the API server's.
  model::Duration clockError{};
  std::vector<std::string> flags;
  std::map<std::string, model::Namespace> namespaces;
  std::map<std::string, std::string> policies;
  std::map<std::string, model::Node> nodes;
  /// By name, so that a node that joins again has another UID.
  std::map<std::string, std::size_t> timesJoined;
  /// By `NS/NAME`.
  std::map<std::string, model::Pod> pods;
  std::set<std::string> slowPods;
  /// As the API server has them, whatever the watch has delivered.
  std::map<std::string, model::Heartbeat> leases;
  std::vector<model::Supporting> supporting;
  /// By `NS/NAME`, the words with which the server refuses a pod's eviction.
  std::map<std::string, std::string> refusals;
  /// By `NS/NAME`.
  std::map<std::string, model::Deployment> deployments;
  std::vector<model::Service> services;
  /// By namespace.
  std::map<std::string, model::Quota> quotas;
  /// By `NS/KIND/NAME`.
  std::map<std::string, model::WorkloadSize> workloadSizes;
  drain::Access workloadAccess = drain::Access::Current;
  /// By namespace.
  std::map<std::string, model::Rare<model::RollControl>> rollControls;
  /// If set, the words with which the server refuses every patch of a pod.
  std::string podPatchRefusal;
  /// By node. All are of one kind.
  std::map<std::string, model::Remediation> remediations;
  /// A deleted remediation stays, as terminating.
  bool remediationsHaveFinalizers = false;
  /// By node.
  std::map<std::string, model::MaintenanceLease> maintenanceLeases;
  drain::Access maintenanceLeaseAccess = drain::Access::Forbidden;
  /// If set, the words with which the server refuses every call of an action.
  std::string callRefusal;
  bool showsTaints = false;
  std::set<std::string> held;
  std::string nextReply;
  std::vector<std::string> notices;

 private:
  model::Moment serviceTime() const { return {now.steady, now.wall + clockError}; }
  bool readLease();
  void readPods(const std::string& node);
  void send(const model::NodePatch& patch);
  void send(const model::Eviction& eviction);
  void send(const model::PodPatch& patch);
  void send(const model::RepairCall& call);
  model::Outcome apply(const model::RepairCall& call);
  model::Outcome apply(const model::PodPatch& patch);
  model::Outcome apply(const model::NodePatch& patch);
  model::Outcome apply(const model::Eviction& eviction);
  void note(const std::string& action);

  policy::Settings settings_;
  std::tuple<std::map<std::string, model::Node>, std::map<std::string, model::Pod>, int> snapshot_;
  std::map<std::string, model::Pdb> budgets_;
  model::Handover storedHandover_;
  std::optional<model::Handover> unsavedHandover_;
  std::vector<model::Node> unseenNodes_;
  std::vector<model::Pod> unseenPods_;
  /// By node, keys of `pods`. A benchmark must not pay for all pods at each action.
  std::map<std::string, std::set<std::string>> podsEverOn_;
  std::deque<model::NodePatch> unsentPatches_;
  std::deque<model::Eviction> unsentEvictions_;
  std::deque<model::PodPatch> unsentPodPatches_;
  std::deque<model::RepairCall> unsentCalls_;
  std::vector<std::string> unreadLeases_;
  std::optional<model::Instant> wakeAt_;
  int version_ = 0;
  int podVersion_ = 0;
  model::Instant commandStart_;
  std::map<model::Duration, std::string> transcript_;
};

}  // namespace draino::scenarios
