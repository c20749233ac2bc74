// Turns the service's flags and environment into its settings.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/result.hpp"
#include "draino/model/time.hpp"
#include "draino/options/command_line.hpp"
#include "draino/policy/settings.hpp"

namespace draino::options {

/// All that the service's flags and environment say, checked and with defaults filled in.
struct ServiceOptions {
  policy::Settings settings;
  /// Without brackets. Empty means every address.
  std::string listenHost;
  /// Zero asks for any free port.
  int listenPort = 10002;
  std::string kubeconfig;
  std::string master;
  bool debug = false;
  model::Duration leaseDuration = std::chrono::seconds(15);
  model::Duration renewDeadline = std::chrono::seconds(10);
  model::Duration retryPeriod = std::chrono::seconds(2);
  double kubeApiQps = 200;
  int kubeApiBurst = 400;
  /// Each is empty if it is not given. The service checks them as it starts.
  std::string alertmanagerUrl;
  std::string alertmanagerUrlFile;
  std::string webhookUrlFile;
  /// Prometheus sends an alert again at its first evaluation after a minute, and by default evaluates once a minute.
  model::Duration alertmanagerWarmUp = std::chrono::minutes(2);

  std::vector<std::string> warnings;
  /// The text for --help or --version. If set, nothing else is.
  std::string printAndExit;
  /// A command line that gives the same `settings` again, and nothing else. The Lease publishes it for drainoctl.
  std::vector<std::string> settingsArgs;
};

/// Looks up an environment variable.
using Environment = std::function<std::optional<std::string>(const std::string&)>;

/// Reads the service's command line, without the program's name. An error is one printable line.
model::Result<ServiceOptions> parseServiceOptions(const std::vector<std::string>& args, const Environment& env);

/// Every flag of the service, --help and --version aside.
std::vector<Flag> serviceFlags();
/// Such as `0.1.0`.
std::string version();

}  // namespace draino::options
