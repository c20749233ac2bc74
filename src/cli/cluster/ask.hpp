// Asks the running service for a plan or an audit, for a user who may not read the cluster.
#pragma once

#include <vector>

#include "cluster/source.hpp"
#include "draino/plan/answerer.hpp"
#include "files/finding.hpp"

namespace draino::cli {

/// Starts the error for a question that was put, and got no answer.
inline constexpr std::string_view kNotAnswering = "the service is not answering";

/// Whether a command that could not read the cluster should turn to the running service.
bool mayAskService(const Invocation& call, const Source& source);

/// Asks through the current namespace's ConfigMap, with the call's --node and -f. `findings` gets what is wrong with
/// the file; if that has an error, the answer is empty.
model::Result<plan::Answer> askService(const Invocation& call, Source& source, plan::Question::Command command,
                                       std::vector<Finding>& findings);

/// Asks any question. Its refusal is an error.
model::Result<plan::Answer> askService(const Invocation& call, Source& source, const plan::Question& question);
std::string newQuestionId();

/// The error for a namespace that has no ConfigMap, with the command that makes one.
model::Error noConfigMap(const std::string& ns, const std::string& name);

/// Every --assume, as one list.
std::string assumeTextOf(const Invocation& call);

}  // namespace draino::cli
