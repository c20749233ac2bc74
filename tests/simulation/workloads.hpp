#pragma once

#include <vector>

#include "stage.hpp"

namespace draino::sim {

/// Stands in for the kubelets, the workload controllers, the scheduler and the disruption controller.
class Workloads {
 public:
  /// Creates random workloads, with their pods running on the stage's nodes.
  explicit Workloads(Stage& stage);

  void scaleOne();

 private:
  struct Workload {
    Pod pattern;
    int replicas = 0;
  };

  void addWorkload(const std::string& ns, int number);
  void reconcile();
  void reconcileSoon(Duration wait);
  void createPods(const Workload& workload);
  void schedule(const Pod& pod);
  void runKubelet(const Pod& pod);
  void updateBudget(const Budget& budget);
  void renewHeartbeats();

  Stage& stage_;
  std::vector<Workload> workloads_;
  bool founded_ = false;
  std::optional<Instant> nextReconcile_;
  kube::Timer timer_;
};

}  // namespace draino::sim
