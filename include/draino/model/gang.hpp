// The marks by which the pods of a gang know each other.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/model/pod.hpp"

namespace draino::model {

/// A group of pods that all restart when one goes. Each text holds only within the pod's namespace.
struct GangMark {
  /// The same for all its pods.
  std::string id;
  /// For people, such as `JobSet/train`.
  std::string name;
  /// The same for all the groups of a replicated service, if the mark says so.
  std::string service;
};

/// Empty if the pod has no mark that is known.
std::optional<GangMark> gangMarkOf(const Pod& pod);

/// Whether gangMarkOf() reads the value of this annotation.
bool isGangAnnotation(std::string_view key);

}  // namespace draino::model
