// The parts of a pod's spec that limit where it can run.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/declared_features.hpp"
#include "draino/model/labels.hpp"
#include "draino/model/selector.hpp"

namespace draino::model {

/// A required NodeSelector: a node must match one of the terms.
struct NodeAffinity {
  /// An empty term matches no node.
  struct Term {
    Selector labels;
    /// `matchFields`, whose only key is `metadata.name`.
    std::vector<Requirement> names;

    auto operator<=>(const Term&) const = default;
  };

  std::vector<Term> terms;

  bool matches(const std::string& nodeName, const Labels& nodeLabels) const;
  auto operator<=>(const NodeAffinity&) const = default;
};

/// A required term of pod affinity or anti-affinity.
struct PodAffinityTerm {
  std::string topologyKey;
  /// Without one, the term matches no pod.
  std::optional<Selector> pods;
  /// Holds the pod's own namespace if the term gives neither names nor a selector.
  std::vector<std::string> namespaces;
  std::optional<Selector> namespaceSelector;

  auto operator<=>(const PodAffinityTerm&) const = default;
};

/// A topology spread constraint that says DoNotSchedule.
struct Spread {
  std::string topologyKey;
  /// Without one, the constraint matches no pod.
  std::optional<Selector> pods;
  std::vector<std::string> matchLabelKeys;
  std::int32_t maxSkew = 1;
  std::int32_t minDomains = 1;
  bool honorsNodeAffinity = true;
  bool honorsTaints = false;

  auto operator<=>(const Spread&) const = default;
};

struct HostPort {
  std::int32_t port = 0;
  std::string protocol = "TCP";
  /// Empty for every address.
  std::string address;

  auto operator<=>(const HostPort&) const = default;
};

/// The spec of a PersistentVolumeClaim.
struct VolumeRequest {
  /// If absent, the default class applies. Empty text means no class.
  std::optional<std::string> storageClass;
  std::int64_t bytes = 0;
  std::vector<std::string> accessModes;
  bool block = false;
  Selector selector;

  auto operator<=>(const VolumeRequest&) const = default;
};

/// A generic ephemeral volume. Its claim is called `POD-NAME`.
struct EphemeralVolume {
  std::string name;
  VolumeRequest request;

  auto operator<=>(const EphemeralVolume&) const = default;
};

/// The name of a PersistentVolumeClaim. Those of a StatefulSet end in the pod's name: with that left out, its pods
/// share one shape.
struct ClaimName {
  std::string text;
  bool endsInPodName = false;

  std::string forPod(const std::string& podName) const { return endsInPodName ? text + podName : text; }
  auto operator<=>(const ClaimName&) const = default;
};

/// A disk that is named in the pod itself, and counts against a CSI driver's attach limit.
struct InlineDisk {
  std::string driver;
  std::string id;

  auto operator<=>(const InlineDisk&) const = default;
};

/// What limits the nodes that a pod can go to, besides its requests and tolerations.
struct Constraints {
  Labels nodeSelector;
  std::optional<NodeAffinity> nodeAffinity;
  std::vector<HostPort> hostPorts;
  std::vector<PodAffinityTerm> affinity;
  std::vector<PodAffinityTerm> antiAffinity;
  std::vector<Spread> spread;
  std::vector<ClaimName> volumeClaims;
  std::vector<EphemeralVolume> ephemeralVolumes;
  std::vector<InlineDisk> inlineDisks;
  std::vector<std::string> resourceClaims;
  std::vector<std::string> resourceClaimTemplates;
  /// Describes a constraint that this model cannot hold, such as "the scheduler volcano". Usually empty.
  std::string unsupported;
  DeclaredFeatures neededFeatures = 0;

  /// Whether one of a workload's pods can stand in the way of another.
  bool keepsPodsApart() const { return !hostPorts.empty() || !antiAffinity.empty() || !spread.empty(); }
  auto operator<=>(const Constraints&) const = default;
};

}  // namespace draino::model
