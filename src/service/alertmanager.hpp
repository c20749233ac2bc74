// Asks Alertmanager which alerts are firing.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "alertmanager_address.hpp"
#include "draino/drain/alerts.hpp"
#include "draino/model/handover.hpp"
#include "draino/model/record.hpp"

namespace draino::service {

/// Puts the core's queries to Alertmanager, again and again, from a thread of its own. Alertmanager does the matching,
/// so one tenant's flood of alerts swells no reply to another. Namespaces take turns.
class AlertPoller {
 public:
  /// Both are called on that thread.
  struct Core {
    std::function<std::vector<drain::AlertQuery>()> queries;
    std::function<void(drain::AlertQuery, model::AlertAnswer)> answered;
  };

  /// If the address is not set, every answer says that there is none. For `warmUp` after its start, Alertmanager is not
  /// believed that no alert fires.
  AlertPoller(AlertmanagerAddress alertmanager, model::Duration warmUp, Core core);

 private:
  using Clock = std::chrono::steady_clock;

  void work(const std::stop_token& stop);
  /// For each namespace, the query that has waited longest, if that is due.
  std::vector<drain::AlertQuery> nextRound();
  model::AlertAnswer ask(const drain::AlertQuery& query);
  /// Answers the queries for which no alert was found, and empties the list.
  void answerQuiet(std::vector<drain::AlertQuery>& quiet);
  /// Why Alertmanager may lack alerts that are firing. Empty if it has run for long enough.
  std::string doubtOfSilence();

  AlertmanagerAddress alertmanager_;
  model::Duration warmUp_;
  Core core_;
  /// By policy.
  std::map<std::string, Clock::time_point> askedAt_;
  /// Last, so that it is stopped before what it uses goes.
  std::jthread thread_;
};

}  // namespace draino::service
