#include "draino/model/record.hpp"

#include <array>

namespace draino::model {
namespace {

constexpr std::array<std::string_view, 7> kStateNames{"cordoned",   "draining",   "blocked", "drained",
                                                      "incomplete", "overridden", "cordoned"};

}  // namespace

std::string_view toString(NodeState state) {
  return kStateNames.at(static_cast<std::size_t>(state));
}

std::optional<NodeState> parseNodeState(std::string_view text) {
  for (std::size_t index = 0; index < kStateNames.size(); ++index) {
    if (kStateNames[index] == text) return static_cast<NodeState>(index);
  }
  return std::nullopt;
}

}  // namespace draino::model
