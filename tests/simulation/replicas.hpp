// Runs the real service in virtual time.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "draino/controller/controller.hpp"
#include "network.hpp"

namespace draino::sim {

/// One process of the real service, with its own two executors and its own wall clock.
class Replica final : private controller::Telemetry {
 public:
  Replica(Stage& stage, ApiServer& server, const options::ServiceOptions& options, const Sender& self);

  const std::string name;
  const std::string installation;
  const Duration clockError;

  /// Runs the tasks that are due, and returns how many there were.
  std::size_t run();
  std::optional<Instant> nextDue() const;
  void skip(Duration wait) {
    loop_.skip(wait);
    leaseLoop_.skip(wait);
  }

  void crash() { tasksLeft_ = 0; }
  /// Crashes a few tasks after its next cordon, eviction or other change of a node.
  void crashInMidAction() { doomed_ = true; }
  void spare() { doomed_ = false; }
  void terminate();
  /// Pauses the whole process.
  void freeze(Duration length);
  /// Stops its loop, but not the Lease's.
  void stall(Duration length);
  bool dead() const { return tasksLeft_ == 0; }
  bool halted() const { return stage_.now() < std::max(frozenUntil_, stalledUntil_); }
  bool leads() const { return controller_->overview().leading; }
  void wakeAll() { controller_->wakeAll(); }

 private:
  void log(controller::Level level, std::string_view message, const controller::Fields& fields) override;
  void noticed(const drain::Notice& /*notice*/) override {}
  void stateChanged(const drain::StateChange& /*change*/) override {}
  void requested(const kube::Observation& /*request*/) override {}
  void tenantPresent(const std::string& /*ns*/, bool /*present*/) override {}
  /// Stands in for the thread that asks Alertmanager.
  void answerAlertQueries();

  Stage& stage_;
  test::VirtualExecutor loop_;
  test::VirtualExecutor leaseLoop_;
  Network network_;
  std::optional<controller::Controller> controller_;
  std::optional<int> tasksLeft_;
  bool doomed_ = false;
  bool terminating_ = false;
  Instant frozenUntil_;
  Instant stalledUntil_;
};

/// Every running replica, and the passing of time for them and the stage.
class Replicas {
 public:
  Replicas(Stage& stage, ApiServer& server) : stage_(stage), server_(server) {}

  void start(const std::string& installation, Duration clockError);
  /// Stops early at a violation. Returns how many tasks the replicas ran.
  std::size_t runFor(Duration length);

  std::list<Replica>& all() { return replicas_; }
  /// Null if no replica of the installation under test leads.
  Replica* leader();
  /// Null too while a fault may keep it from writing.
  const Replica* unhinderedLeader();

 private:
  Stage& stage_;
  ApiServer& server_;
  std::map<std::string, options::ServiceOptions> options_;
  std::list<Replica> replicas_;
  int started_ = 0;
};

}  // namespace draino::sim
