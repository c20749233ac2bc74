// The pods of a run, and what keeps them running.
#pragma once

#include <vector>

#include "stage.hpp"

namespace draino::sim {

/// Stands in for the kubelets, the pods and the scheduler, and runs the controllers.
class Workloads {
 public:
  /// Creates so many random workloads, with their pods running on the stage's nodes.
  Workloads(Stage& stage, int count);

  void scaleOne();
  void reconcileSoon(Duration wait);

 private:
  struct Workload {
    Pod pattern;
    int replicas = 0;
  };

  void addWorkload(const std::string& ns, int number);
  void reconcile();
  void addDeployment(const Pod& pattern, int replicas);
  void createPod(const Pod& pattern, const std::string& name, const std::string& node);
  void publishSize(const Workload& workload);
  void createPods(const Workload& workload);
  void runControllers();
  void schedule(const Pod& pod);
  void runKubelet(const Pod& pod);
  void probe(const Pod& pod);
  void answerRequest(const Pod& pod);
  void renewHeartbeats();

  Stage& stage_;
  /// Those that have no ReplicaSet.
  std::vector<Workload> workloads_;
  /// By pod UID and ID, when the pod first saw a request.
  std::map<std::pair<std::string, std::string>, Instant> requestsSeen_;
  bool founded_ = false;
  std::optional<Instant> nextReconcile_;
  kube::Timer timer_;
};

}  // namespace draino::sim
