// Completes `kubectl draino`, for which kubectl runs kubectl_complete-draino.
#pragma once

#include <span>
#include <string>

namespace draino::cli {

/// `words` are those after `draino`, and the last is the one being typed. The answer is in cobra's form: a line for
/// each choice, with its description after a tab, and then one that says whether to offer file names.
std::string kubectlCompletions(std::span<const std::string> words);

}  // namespace draino::cli
