// Tells people of failed turns, and of halts.
#pragma once

#include <set>
#include <string>

#include "draino/drain/actions.hpp"
#include "memory/service_state.hpp"

namespace draino::drain {

/// What it tells is read from the list of failures, and not from a write. So a new leader tells of each that stands,
/// under the same id, and no message that the last one had queued is lost.
class FailureNews {
 public:
  FailureNews(const ServiceState& service, Actions& outbox) : service_(service), outbox_(outbox) {}

  /// The failures, or a limit on them, may have changed.
  void wake() { due_ = true; }
  void takeOver();
  void run();

 private:
  void tellOfFailedRepairs();

  const ServiceState& service_;
  Actions& outbox_;
  std::set<std::string> told_;
  bool due_ = false;
  bool tookOver_ = false;
};

/// That of the message about a repair that has failed, or a quarantine. Empty for a record that has neither.
std::string idOfFailedRepair(const model::Node& node);

}  // namespace draino::drain
