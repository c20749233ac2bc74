// Why a pod fits nowhere, as data and as a sentence.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/supporting.hpp"

namespace draino::capacity {

/// The fit rules, in the order in which they are tried.
enum class Rule : std::uint8_t {
  NodeSelector,
  NodeAffinity,
  Taints,
  DeclaredFeatures,
  BoundVolumes,
  SharedDevices,
  Resources,
  HostPorts,
  PodAffinity,
  PodAntiAffinity,
  OthersAntiAffinity,
  Spread,
  VolumeLimits,
  NewVolumes,
  Devices,
};

/// How many nodes a rule was the first to refuse.
struct Refusal {
  Rule rule = Rule::NodeSelector;
  int nodes = 0;

  bool operator==(const Refusal&) const = default;
};

/// A resource that is short. CPU is in thousandths.
struct Lack {
  std::string resource;
  std::int64_t needed = 0;
  /// Among the nodes that have too little of it.
  std::int64_t mostFree = 0;
  std::string node;

  bool operator==(const Lack&) const = default;
};

/// Why a pod is not known to fit.
struct Shortfall {
  enum class Cause : std::uint8_t {
    /// Every node is refused: see `lack` and `refusals`.
    NoRoom,
    /// The pod needs `subject`, which does not exist or is being deleted.
    MissingObject,
    /// `subject` ties the pod to its node.
    Pinned,
    /// `subject` cannot be evaluated.
    Unsupported,
    /// The answer depends on `missingKind`.
    MissingKind,
    /// It fits in some orders of scheduling, and in others meets `refusals`.
    Chance,
  };

  std::string ns;
  std::string pod;
  Cause cause = Cause::NoRoom;
  /// Names only what the pod, or an object in its namespace, refers to.
  std::string subject;
  std::optional<model::SupportingKind> missingKind;
  std::optional<Lack> lack;
  std::vector<Refusal> refusals;
  /// Other nodes were not tried, as they are triggered too.
  bool triggeredLeftOut = false;

  bool operator==(const Shortfall&) const = default;
};

/// What a reader may be told. A predicate that is not set allows everything.
struct Audience {
  std::function<bool(const std::string& node)> seesNode;
  std::function<bool(const std::string& ns)> seesNamespace;
};

/// One printable line to follow the pod's name, such as "needs 4 CPU; the most free on a matching node is 1.5 (n9);
/// 12 nodes fail its node selector". One who may not see the pod reads "a pod of another namespace fits nowhere".
std::string describeCause(const Shortfall& shortfall, const Audience& audience = {});

}  // namespace draino::capacity
