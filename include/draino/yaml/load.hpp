// Parses untrusted YAML, within bounds.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "draino/yaml/node.hpp"
#include "draino/yaml/source.hpp"

namespace draino::yaml {

/// Bounds on what a short text can stand for. Past one, loading gives a fault.
struct Limits {
  std::size_t depth = 32;
  /// The memory, in bytes, that anchors and aliases may add.
  std::size_t expansion = std::size_t{2} << 20U;
};

/// A text's documents, or the first thing that is wrong with it.
struct Loaded {
  /// Without the empty ones. None if there is a fault.
  std::vector<Node> documents;
  std::optional<Fault> fault;
};

/// Parses the output of decode(). Never throws. Time and memory are linear in the size, which the caller must cap.
Loaded load(std::string_view source, Limits limits = {});

}  // namespace draino::yaml
