// What the controller's parts share.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "draino/controller/telemetry.hpp"
#include "draino/drain/engine.hpp"
#include "draino/kube/writer.hpp"

namespace draino::controller {

/// Logs a lasting fault when it starts or changes, and then once in a while, rather than at every retry.
class FaultLog {
 public:
  FaultLog(Telemetry& telemetry, const kube::Executor& clock) : telemetry_(telemetry), clock_(clock) {}

  void report(const std::string& source, const std::string& message, const Fields& fields = {}) {
    const model::Instant now = clock_.now().steady;
    Fault& fault = faults_[source];
    if (fault.message == message && now < fault.loggedAt + std::chrono::minutes(1)) return;
    fault = {message, now};
    telemetry_.log(Level::Error, message, fields);
  }
  void clear(const std::string& source) { faults_.erase(source); }

 private:
  struct Fault {
    std::string message;
    model::Instant loggedAt;
  };

  Telemetry& telemetry_;
  const kube::Executor& clock_;
  std::map<std::string, Fault> faults_;
};

/// What the parts of the controller share. All of it outlives them.
struct Context {
  const policy::Settings& settings;
  kube::Executor& loop;
  kube::Client& client;
  kube::Writer& writer;
  Telemetry& telemetry;
  FaultLog& faults;
  /// For reading. News goes through tell().
  const drain::Engine& engine;
  /// Gives the engine with its clock set, and sees to it that it reconciles afterwards.
  std::function<drain::Engine&()> tell;
  /// Whether the process leads and its caches are current. A write to a node asks again as it is sent.
  std::function<bool()> mayAct;

  model::Instant now() const { return loop.now().steady; }
};

}  // namespace draino::controller
