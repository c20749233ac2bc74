// The table of transitions, for whoever draws or checks it. Its rows are in src/drain/phases/state_machine.cpp.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "draino/drain/actions.hpp"

namespace draino::drain {

/// A move from one state of a node's drain to another, or from one stage of its actions to another.
struct Transition {
  std::vector<std::string_view> from;
  std::string_view to;
  /// What the diagram says on the arrow.
  std::string_view label;
  /// Announced once the watch shows the move.
  std::optional<Notice::Kind> notice;
};

const std::vector<Transition>& transitions();

}  // namespace draino::drain
