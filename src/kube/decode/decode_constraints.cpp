#include <algorithm>
#include <array>
#include <set>

#include "decode/decode.hpp"
#include "decode/decode_scheduling.hpp"
#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

constexpr std::string_view kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
/// The second is kube-scheduler with another score.
constexpr std::array<std::string_view, 3> kStockSchedulers{"default-scheduler", "gke.io/optimize-utilization-scheduler",
                                                           ""};
/// Disks that are named in the pod itself: the scheduler has special rules for each.
constexpr std::array<std::string_view, 8> kInlineDisks{
    "awsElasticBlockStore", "azureDisk", "cinder",       "gcePersistentDisk", "iscsi",
    "portworxVolume",       "rbd",       "vsphereVolume"};

std::vector<model::PodAffinityTerm> decodePodTerms(const Json& affinity, std::string_view ns) {
  return affinity[kRequiredTerms].map([&](const Json& term) {
    model::PodAffinityTerm decoded{.topologyKey = term["topologyKey"].text(),
                                   .pods = decodeOptionalSelector(term["labelSelector"]),
                                   .namespaces = term["namespaces"].texts(),
                                   .namespaceSelector = decodeOptionalSelector(term["namespaceSelector"])};
    if (decoded.namespaces.empty() && !decoded.namespaceSelector) decoded.namespaces.emplace_back(ns);
    return decoded;
  });
}

model::Spread decodeSpread(const Json& spread) {
  return {.topologyKey = spread["topologyKey"].text(),
          .pods = decodeOptionalSelector(spread["labelSelector"]),
          .matchLabelKeys = spread["matchLabelKeys"].texts(),
          .maxSkew = spread["maxSkew"].int32(1),
          .minDomains = spread["minDomains"].int32(1),
          .honorsNodeAffinity = spread["nodeAffinityPolicy"].view() != "Ignore",
          .honorsTaints = spread["nodeTaintsPolicy"].view() == "Honor"};
}

void readHostPorts(const Json& container, std::vector<model::HostPort>& into) {
  container["ports"].forEach([&](const Json& port) {
    if (port["hostPort"].int32() <= 0) return;
    model::HostPort& added = into.emplace_back(model::HostPort{.port = port["hostPort"].int32()});
    if (!port["protocol"].view().empty()) added.protocol = port["protocol"].text();
    if (port["hostIP"].view() != "0.0.0.0") added.address = port["hostIP"].text();
  });
}

void readPodVolume(const Json& volume, std::string_view podName, model::Constraints& into) {
  const std::string_view volumeName = volume["name"].view();
  volume.forEachMember([&](std::string_view type, const Json& source) {
    if (!source) return;
    if (type == "persistentVolumeClaim") {
      std::string_view name = source["claimName"].view();
      const bool own = name.ends_with(podName);
      if (own) name.remove_suffix(podName.size());
      into.volumeClaims.push_back({std::string(name), own});
    } else if (type == "ephemeral") {
      into.ephemeralVolumes.push_back({std::string(volumeName), decodeVolumeRequest(source["volumeClaimTemplate"])});
    } else if (std::ranges::count(kInlineDisks, type) != 0) {
      into.unsupported = "an inline volume of the type " + std::string(type);
    }
  });
  if (auto disk = decodeMigratedDisk(volume)) into.inlineDisks.push_back(std::move(*disk));
}

/// Kubernetes 1.35 has the first field, and later ones the second. The labels are the coscheduling plugin's.
bool isInGang(const Json& metadata, const Json& spec) {
  const Json labels = metadata["labels"];
  return spec["workloadRef"] || spec["schedulingGroup"] || labels.has("scheduling.x-k8s.io/pod-group") ||
         labels.has("pod-group.scheduling.sigs.k8s.io");
}

/// Kueue writes the node that it has chosen into a pod's selector, and chooses afresh for the pod's replacement.
bool isPlacedByKueue(const Json& metadata) {
  const auto has = [&](const char* key) { return metadata["labels"].has(key) || metadata["annotations"].has(key); };
  return has("kueue.x-k8s.io/pod-group-name") || has("kueue.x-k8s.io/podset") || has("kueue.x-k8s.io/tas");
}

model::DeclaredFeatures featuresNeededBy(const Json& spec) {
  using namespace model::features;
  const bool ownUsers = spec["hostUsers"] && !spec["hostUsers"].flag();
  model::DeclaredFeatures needed = ownUsers && spec["hostNetwork"].flag() ? kUserNamespacesHostNetwork : 0U;
  for (const char* list : {"initContainers", "containers"}) {
    spec[list].forEach([&](const Json& container) {
      container["restartPolicyRules"].forEach([&](const Json& rule) {
        if (rule["action"].view() == "RestartAllContainers") needed |= kRestartAllContainers;
      });
      container["volumeMounts"].forEach([&](const Json& mount) {
        if (mount["bindMountOptions"].size() != 0) needed |= kBindMountOptions;
      });
    });
  }
  return needed;
}

bool isBoundDaemon(const Json& metadata, const Json& spec) {
  bool daemon = false;
  metadata["ownerReferences"].forEach([&](const Json& owner) {
    if (owner["controller"].flag()) daemon = owner["kind"].view() == "DaemonSet";
  });
  return daemon && !spec["nodeName"].view().empty();
}

}  // namespace

std::optional<model::Selector> decodeOptionalSelector(const Json& selector) {
  return selector ? std::optional(decodeSelector(selector)) : std::nullopt;
}

std::optional<model::NodeAffinity> decodeNodeAffinity(const Json& selector) {
  if (!selector) return std::nullopt;
  return model::NodeAffinity{selector["nodeSelectorTerms"].map([](const Json& term) {
    return model::NodeAffinity::Term{{term["matchExpressions"].map(decodeRequirement)},
                                     term["matchFields"].map(decodeRequirement)};
  })};
}

model::Constraints decodeConstraints(const Json& metadata, const Json& spec) {
  const Json affinity = spec["affinity"];
  model::Constraints constraints;
  constraints.nodeSelector = spec["nodeSelector"].labels();
  constexpr std::string_view kHostname = "kubernetes.io/hostname";
  if (constraints.nodeSelector.has(kHostname) && isPlacedByKueue(metadata)) constraints.nodeSelector.erase(kHostname);
  // A DaemonSet writes each pod's node into its affinity. Keeping that would give each pod a shape of its own.
  if (affinity["nodeAffinity"] && !isBoundDaemon(metadata, spec)) {
    constraints.nodeAffinity = decodeNodeAffinity(affinity["nodeAffinity"][kRequiredTerms]);
  }
  constraints.affinity = decodePodTerms(affinity["podAffinity"], metadata["namespace"].view());
  constraints.antiAffinity = decodePodTerms(affinity["podAntiAffinity"], metadata["namespace"].view());
  spec["topologySpreadConstraints"].forEach([&](const Json& spread) {
    if (spread["whenUnsatisfiable"].view() == "DoNotSchedule") constraints.spread.push_back(decodeSpread(spread));
  });
  spec["initContainers"].forEach([&](const Json& container) {
    if (container["restartPolicy"].view() == "Always") readHostPorts(container, constraints.hostPorts);
  });
  spec["containers"].forEach([&](const Json& container) { readHostPorts(container, constraints.hostPorts); });
  const std::string_view podName = metadata["name"].view();
  spec["volumes"].forEach([&](const Json& volume) { readPodVolume(volume, podName, constraints); });
  std::set<std::string_view> claimNames;
  spec["resourceClaims"].forEach([&](const Json& claim) {
    const Json name = claim["resourceClaimName"];
    const Json templateName = claim["resourceClaimTemplateName"];
    if (name && claimNames.insert(name.view()).second) constraints.resourceClaims.push_back(name.text());
    if (templateName) constraints.resourceClaimTemplates.push_back(templateName.text());
    if (!name && !templateName) constraints.unsupported = "a resource claim in an older form";
  });
  constraints.neededFeatures = featuresNeededBy(spec);
  if (isInGang(metadata, spec)) constraints.unsupported = "a pod that is scheduled as part of a gang";
  if (const Json scheduler = spec["schedulerName"]; std::ranges::count(kStockSchedulers, scheduler.view()) == 0) {
    constraints.unsupported =
        "the rules of the scheduler " + model::printable(scheduler.view(), 100) + ", so any fit is a guess";
  }
  return constraints;
}

bool isParked(const Json& spec, const Json& status) {
  bool parked = spec["schedulingGates"].size() != 0;
  status["conditions"].forEach([&](const Json& condition) {
    if (condition["type"].view() != "PodScheduled") return;
    // A tenant can write a pod on which the scheduler fails for ever.
    const std::string_view reason = condition["reason"].view();
    if (reason == "Unschedulable" || reason == "SchedulerError") parked = true;
  });
  return parked;
}

}  // namespace draino::kube
