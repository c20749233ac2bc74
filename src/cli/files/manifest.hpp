// Splits a manifest into its Kubernetes objects.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "draino/yaml/node.hpp"
#include "draino/yaml/source.hpp"

namespace draino::cli {

/// A file of YAML or JSON documents, as kubectl, helm and kustomize write them.
struct Manifest {
  /// The Kubernetes objects, with Lists opened. Each has a `kind`.
  std::vector<yaml::Node> objects;
  /// The documents that are something else.
  std::vector<yaml::Node> others;
  std::optional<yaml::Fault> fault;
};

/// From the output of yaml::decode.
Manifest readManifest(std::string_view text);

}  // namespace draino::cli
