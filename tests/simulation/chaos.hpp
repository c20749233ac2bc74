// The world of a run: its cluster, and all that people and hardware do to it.
#pragma once

#include <optional>
#include <vector>

#include "contract.hpp"
#include "replicas.hpp"
#include "workloads.hpp"

namespace draino::sim {

/// Builds a random cluster, and then does to it what hardware, admins and tenants do.
class Chaos {
 public:
  Chaos(Stage& stage, Replicas& replicas);

  /// Ends every fault and the rival installation, and lifts the budgets. Bad nodes stay bad.
  void stop();

 private:
  using Deed = void (Chaos::*)();

  void strike();
  void keepReplicasRunning();
  Duration clockError();
  const Node& anyNode();
  const Namespace& anyTenant();
  /// Null if there is none.
  const Pod* anyPod();
  const Deployment* anyDeployment();
  Replica* victim();
  void setCondition(const Node& node, const std::string& type, const std::string& status);
  void toggleKubelet(const Node& node);
  void setCordon(const Node& node, bool cordoned);
  void toggleAnnotation(const Namespace& ns, const std::string& key, const std::string& value);
  void writeConfig(const std::string& ns, bool valid);
  void storeConfig(const std::string& ns, Edit edit, bool valid);
  void editDeployment(const std::string& what, const std::function<void(Deployment&)>& edit);
  void autoscale();

  void addNode() { addNodeTo(stage_.dice.pick(kTenants)); }
  void addNodeTo(const std::string& pool);
  void deleteNode();
  void toggleDeadlock();
  void flap();
  void toggleNodeDeath();
  void loseZone();
  void toggleTaint();
  void toggleCordon();
  void recordon();
  void leaveOldCordon();
  void markNode();
  void movePool();
  void protectPod();
  /// Binds pods to a drained node, one after the other.
  void bindLatePods();
  void scaleUp() { workloads_->scaleOne(); }

  void rollOut();
  void scaleDeployment();
  void deleteDeployment();
  void spoilReplacements();
  void failProbe();
  void forgeAnnotation();
  void denyPodPatches();
  void cordonPodsNode();

  /// What agents, remediators and the cloud do about the service's actions.
  void tendRepairs();
  void reboot(const Node& node);
  void boot(const Node& node);

  /// With no namespace, the platform's.
  void writeControl(const std::string& ns, const std::function<void(RollControl&)>& edit);
  /// A policy that plans work, or one that stands for requests.
  const Policy* anyPlanner();
  /// The ids of the turns that count as failed: the platform's or else the tenants', or with no namespace all.
  std::set<std::string> failureIds(const std::optional<std::string>& ns) const;
  void resume(const Policy& policy);
  void resumeRoll();
  void pauseRoll();
  /// A tenant excuses every failure of the cluster, or writes what cannot be read.
  void forgeControl();
  void renamePolicy();
  void movePolicy();
  void loseLease();

  DrainRequest newRequest(const std::string& ns);
  void setRequest(const Node& node, const std::optional<DrainRequest>& request);
  /// As drainoctl does with only a tenant's rights.
  void command(const Command& command);
  void requestDrain();
  void pauseBriefly(const std::string& ns);
  void requestSeveral();
  /// Asks for an action on the nodes that the namespace, or else an admin, has asked only to drain.
  void addThen(const std::string& ns);
  void addAfterDrain();
  void releaseNode();
  void damageDone();
  void toggleNotice();
  void editAllowedActions();
  void raiseAlert();
  void endAlerts();

  void editPolicy();
  void breakPolicy();
  void deletePolicy();
  void editGrant();
  void togglePause();
  void limitTenant();

  void crash();
  void terminate();
  void freeze();
  void stall();
  void usurpLease();
  void compact();
  void blockReads();
  void deadenHeartbeatWatch();
  void snapshotEtcd();
  void restoreEtcd(Version snapshot);

  Stage& stage_;
  Replicas& replicas_;
  std::optional<Workloads> workloads_;
  /// The deeds of this run, the common ones several times.
  std::vector<Deed> deeds_;
  std::map<std::string, long> wantedReplicas_;
  /// The boots that the agent has ended, by node, and the remediations that have been taken up.
  std::set<std::string> tended_;
  /// By name, the pools of the nodes that an action is about to delete.
  std::map<std::string, std::string> poolsOfLeaving_;
  bool tendsSoon_ = false;
  int nodesAdded_ = 0;
  int zones_ = 0;
  /// The share of new nodes that are outdated.
  int outdatedPercent_ = 0;
  bool wrongClocks_ = false;
  bool snapshotTaken_ = false;
};

}  // namespace draino::sim
