// Refuses selectors that depend on the service's own labels.
#pragma once

#include <optional>
#include <string_view>

#include "draino/model/names.hpp"
#include "draino/model/result.hpp"
#include "draino/model/selector.hpp"

namespace draino::policy {

// A selector that tests the service's own label would gain or lose a node by the very act of cordoning it.

inline std::optional<model::Error> checkNotOwnLabel(std::string_view key) {
  if (key != model::names::kState) return std::nullopt;
  return model::Error{"the label draino/state is the service's own, and cannot select nodes"};
}

inline std::optional<model::Error> checkNotOwnLabel(const model::Selector& selector) {
  for (const model::Requirement& requirement : selector.requirements) {
    if (auto fault = checkNotOwnLabel(requirement.key)) return fault;
  }
  return std::nullopt;
}

}  // namespace draino::policy
