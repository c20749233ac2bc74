// The agent's command line.
#pragma once

#include <string>
#include <vector>

#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::agent {

struct Settings {
  std::string node;
  std::string kubeconfig;
  std::string bootIdFile;
  /// Empty if the condition's status is not the agent's to keep.
  std::string sentinelFile;
  /// Names the last reboot that was begun. If empty, only the condition does.
  std::string stateFile;
  model::Duration actionTimeout{};
  /// A program and its arguments. If there is none, `rebootSignal` goes to `systemdPid`.
  std::vector<std::string> rebootCommand;
  int rebootSignal = 0;
  int systemdPid = 1;
  /// The help or the version, if that is all that was asked for.
  std::string printAndExit;
};

model::Result<Settings> parseSettings(const std::vector<std::string>& arguments);

}  // namespace draino::agent
