// Shares equal parts among pods, and cuts down those that are too large.
#pragma once

#include <string_view>
#include <vector>

#include "draino/model/pod.hpp"

/// Decides how much of a decoded pod is kept.
namespace draino::kube {

/// A pod's shared parts, as they were read.
struct PodParts {
  model::PodShape shape;
  model::Labels labels;
  /// They point into the document.
  std::vector<std::pair<std::string_view, std::string_view>> annotations;
};

model::SharedText internText(std::string_view text);

/// Gives the pod its shared parts: in outline if the shape says so, or if they are too large.
void internParts(PodParts parts, model::Pod& pod);

/// The text, or its digest if it is longer than `longest`.
std::string textOrDigest(std::string_view text, std::size_t longest);

}  // namespace draino::kube
