// A random pool with gangs and jobs, and their controllers.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>
#include "stage.hpp"
#include "workloads.hpp"

namespace draino::sim {

inline constexpr const char* kGangTenant = "red";

/// Pods that are all made anew when one goes: a gang, or the one pod of a job.
struct Batch {
  Pod pattern;
  int size = 1;
  /// Of a LeaderWorkerSet's group.
  std::string service;
  /// Of a job, once it is Ready.
  std::optional<Duration> runsFor;

  int generation = 0;
  bool stopping = false;
  bool ended = false;
  /// The version in which it last lost its first pod, and the replica that evicted that, if any did.
  Version brokenIn = 0;
  std::string brokenBy;
  int restartsByRoll = 0;

  const std::string& name() const { return pattern.workload; }
};

Flags flagsOfGangRun(Dice& dice);

/// All that is on its nodes fits again once they are back, so nothing but a limit or a budget may keep a roll from
/// ending.
class GangPool {
 public:
  explicit GangPool(Stage& stage);

  std::list<Batch> batches;
  /// Those of the policy.
  Limit maxCordoned;
  int maxConcurrentDrains = 1;
  Duration waitForJobs{};
  /// A limit, a budget or a lack of room may rightly hold a gang.
  bool mayHoldGangs = false;

  static bool isSelected(const Node& node) { return valueOf(node.labels, "pool") == kGangTenant; }
  /// Null for any other pod.
  Batch* batchOf(const Pod& pod);
  std::vector<const Pod*> podsOf(const Batch& batch) const;
  /// None of its pods is missing or terminating.
  bool isWhole(const Batch& batch) const;
  bool isUp(const Batch& batch) const;

 private:
  void addNodes();
  void addGangs();
  void addOtherPods();
  void addPolicy();
  /// Null if it does not fit.
  Batch* add(const std::string& kind, int size);
  void createPods(Batch& batch);
  void syncSoon(Duration wait);
  void sync(Batch& batch);

  Stage& stage_;
  int freeCpus_ = 0;
  int cpusOfNode_ = 1;
  bool syncsSoon_ = false;
  std::optional<Workloads> workloads_;
};

}  // namespace draino::sim
