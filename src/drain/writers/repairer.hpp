// Sends the calls that actions need.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "memory/service_state.hpp"

namespace draino::drain {

/// Sends what actions need besides patches of nodes, one call at a time for each node. What is to be removed is read
/// from the remediations themselves, so no crash can leave one behind.
class Repairer {
 public:
  Repairer(ServiceState& service, Actions& outbox) : service_(service), outbox_(outbox) {}

  void wake(const std::string& node);
  /// Whether a node needs its maintenance Lease depends on what holds it.
  void decided(const std::string& node);
  void run();
  std::optional<model::Instant> nextRun() const { return due_.nextDue(); }

  bool stillWanted(const model::RepairCall& call) const;
  void finished(const model::RepairCall& call, const model::Outcome& outcome);

 private:
  /// A node's last call.
  struct Sent {
    model::RepairCall call;
    bool inFlight = true;
    int failures = 0;
    /// The same call is not sent before this.
    model::Instant againAt;
  };

  void reconcile(const std::string& node);
  std::optional<model::RepairCall> nextCall(const std::string& node, Wakeups& wakeups) const;
  std::optional<model::RepairCall> cleanUp(const model::Remediation& remediation) const;
  void goOnWithoutLease(const std::string& node, const std::string& refusal);
  model::Instant now() const { return service_.cluster.now().steady; }

  ServiceState& service_;
  Actions& outbox_;
  std::map<std::string, Sent> sent_;
  /// The nodes for which there was anything to watch when they were last looked at.
  std::set<std::string> watched_;
  TimedQueue due_;
};

}  // namespace draino::drain
