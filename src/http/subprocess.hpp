// Runs a kubeconfig's exec plugin, within bounds on time and output.
#pragma once

#include <stop_token>
#include <string>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::http {

/// Runs the plugin without input and returns what it printed. Its standard error is this process's. It is killed, with
/// its children, at the time limit or on `stop`. An error completes the sentence "the plugin ...".
model::Result<std::string> captureOutput(const kubeconfig::ExecPlugin& plugin, model::Duration timeLimit,
                                         const std::stop_token& stop);

}  // namespace draino::http
