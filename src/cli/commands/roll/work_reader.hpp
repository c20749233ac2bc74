// Reads a policy's planned work: from the whole cluster if the user may, else by asking the service.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cluster/cluster_data.hpp"
#include "draino/plan/work.hpp"
#include "draino/status/view.hpp"

namespace draino::cli {

struct WorkReading {
  plan::Work work;
  /// That under which `work` was found.
  model::RollControl control;
  /// For the warnings, and the nodes in progress. It may be a moment behind `work`.
  status::Tenant tenant;
  /// Says so if the service is not running.
  std::string absence;
  std::vector<drain::TurnReport> turns;
};

/// No reading is older than the ConfigMap as it was when the reading began: the service answers only once it has taken
/// in the version that holds the question, and an admin's drainoctl reads the text itself.
class WorkReader {
 public:
  WorkReader(const Invocation& call, Source& source, std::string name);

  model::Result<WorkReading> read() { return read(false); }
  model::Result<WorkReading> readWithTurns() { return read(true); }
  /// Like read(). While the work is plainly under way, a tenant's `draino/status` saves most questions.
  model::Result<WorkReading> readAgain(const WorkReading& last);
  /// For a tenant that the service does not answer: the policies of the ConfigMap, with every excuse taken as in use.
  model::Result<WorkReading> readWithoutService();

  /// These are known after the first reading.
  bool asTenant() const { return asTenant_; }
  /// Of the object that holds `draino/roll-control`.
  const ObjectName& controlHolder() const { return holder_; }

 private:
  model::Result<WorkReading> read(bool withTurns);
  model::Result<WorkReading> workOut(const ClusterData& data, bool withTurns);
  model::Result<WorkReading> askForWork(bool withTurns);
  std::optional<model::Error> askForTurns(WorkReading& reading);
  model::Result<model::ConfigMap> ownConfigMap();

  const Invocation& call_;
  Source& source_;
  /// Empty for the platform.
  std::string ns_;
  std::string name_;
  bool asTenant_ = false;
  ObjectName holder_;
  std::chrono::steady_clock::time_point askedAt_;
  model::Labels askedAbout_;
};

/// An error if the policy can have no work to follow or to report.
std::optional<model::Error> requireWork(const plan::Work& work);

}  // namespace draino::cli
