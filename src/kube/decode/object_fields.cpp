// The numbers are those of the files generated.proto in Kubernetes, which never gives one a new meaning.

#include "decode/object_fields.hpp"

#include <array>

namespace draino::kube {
namespace {

using enum Field::Type;

template <std::size_t count>
constexpr Fields all(const std::array<Field, count>& fields) {
  static_assert(count <= 32, "the reader of protobuf keeps one bit for each");
  return {fields.data(), count};
}

template <std::size_t count>
constexpr Field objectOf(std::string_view name, std::uint32_t number, const std::array<Field, count>& fields) {
  return {name, number, Object, all(fields)};
}

template <std::size_t count>
constexpr Field listOf(std::string_view name, std::uint32_t number, const std::array<Field, count>& fields) {
  return {name, number, Object, all(fields), true};
}

constexpr Field textList(std::string_view name, std::uint32_t number) {
  return {name, number, Text, {}, true};
}

/// An object of which only the presence matters.
constexpr Field presence(std::string_view name, std::uint32_t number) {
  return {name, number, Object};
}

// clang-format off

constexpr auto kOwner = std::to_array<Field>({{"kind", 1}, {"name", 3}, {"uid", 4}, {"controller", 6, Flag}});
constexpr auto kMetadata = std::to_array<Field>({
    {"name", 1},
    {"namespace", 3},
    {"uid", 5},
    {"resourceVersion", 6},
    {"creationTimestamp", 8, Time},
    {"deletionTimestamp", 9, Time},
    {"deletionGracePeriodSeconds", 10, Integer},
    {"labels", 11, TextMap},
    {"annotations", 12, TextMap},
    listOf("ownerReferences", 13, kOwner),
});
constexpr Field kMetadataField = objectOf("metadata", 1, kMetadata);

constexpr auto kListMetadata = std::to_array<Field>({
    {"resourceVersion", 2}, {"continue", 3}, {"remainingItemCount", 4, Integer}});
constexpr auto kStatus = std::to_array<Field>({{"message", 3}, {"code", 6, Integer}});

// Selectors

constexpr auto kRequirement = std::to_array<Field>({{"key", 1}, {"operator", 2}, textList("values", 3)});
constexpr auto kSelector = std::to_array<Field>({
    {"matchLabels", 1, TextMap}, listOf("matchExpressions", 2, kRequirement)});
constexpr std::array kNodeTerm{listOf("matchExpressions", 1, kRequirement), listOf("matchFields", 2, kRequirement)};
constexpr std::array kNodeSelector{listOf("nodeSelectorTerms", 1, kNodeTerm)};

// Node and Lease

constexpr auto kTaint = std::to_array<Field>({{"key", 1}, {"value", 2}, {"effect", 3}, {"timeAdded", 4, Time}});
constexpr auto kNodeSpec = std::to_array<Field>({{"unschedulable", 4, Flag}, listOf("taints", 5, kTaint)});
constexpr auto kNodeCondition = std::to_array<Field>({
    {"type", 1}, {"status", 2}, {"lastHeartbeatTime", 3, Time}, {"lastTransitionTime", 4, Time}, {"reason", 5},
    {"message", 6}});
constexpr auto kNodeInfo = std::to_array<Field>({
    {"bootID", 3}, {"kernelVersion", 4}, {"osImage", 5}, {"kubeletVersion", 7}});
constexpr auto kNodeStatus = std::to_array<Field>({
    {"allocatable", 2, QuantityMap}, listOf("conditions", 4, kNodeCondition), objectOf("nodeInfo", 7, kNodeInfo),
    textList("declaredFeatures", 14)});
constexpr std::array kNode{kMetadataField, objectOf("spec", 2, kNodeSpec), objectOf("status", 3, kNodeStatus)};

constexpr auto kLeaseSpec = std::to_array<Field>({{"renewTime", 4, MicroTime}});
constexpr std::array kLease{kMetadataField, objectOf("spec", 2, kLeaseSpec)};

// Workloads

constexpr auto kReplicas = std::to_array<Field>({{"replicas", 1, Integer}});
constexpr std::array kReplicated{kMetadataField, objectOf("spec", 2, kReplicas)};
constexpr auto kDaemonSetStatus = std::to_array<Field>({{"desiredNumberScheduled", 3, Integer}});
constexpr std::array kDaemonSet{kMetadataField, objectOf("status", 3, kDaemonSetStatus)};

// Storage

constexpr auto kRequests = std::to_array<Field>({{"requests", 2, QuantityMap}});
constexpr auto kLimitsAndRequests = std::to_array<Field>({{"limits", 1, QuantityMap}, {"requests", 2, QuantityMap}});
constexpr auto kClaimSpec = std::to_array<Field>({
    textList("accessModes", 1),
    objectOf("resources", 2, kRequests),
    {"volumeName", 3},
    objectOf("selector", 4, kSelector),
    {"storageClassName", 5},
    {"volumeMode", 6},
});
constexpr std::array kClaim{kMetadataField, objectOf("spec", 2, kClaimSpec)};

constexpr auto kByVolumeId = std::to_array<Field>({{"volumeID", 1}});
constexpr auto kGceDisk = std::to_array<Field>({{"pdName", 1}});
constexpr auto kAzureDisk = std::to_array<Field>({{"diskURI", 2}});
constexpr auto kAzureFile = std::to_array<Field>({{"shareName", 2}});
constexpr auto kVsphereDisk = std::to_array<Field>({{"volumePath", 1}});
constexpr auto kCsiVolume = std::to_array<Field>({{"driver", 1}});
constexpr std::array kVolumeSource{
    objectOf("gcePersistentDisk", 1, kGceDisk),
    objectOf("awsElasticBlockStore", 2, kByVolumeId),
    objectOf("cinder", 8, kByVolumeId),
    objectOf("azureFile", 13, kAzureFile),
    objectOf("vsphereVolume", 14, kVsphereDisk),
    objectOf("azureDisk", 16, kAzureDisk),
    objectOf("portworxVolume", 18, kByVolumeId),
    objectOf("csi", 22, kCsiVolume),
};
constexpr std::array kVolumeAffinity{objectOf("required", 1, kNodeSelector)};
constexpr auto kVolumeSpec = std::to_array<Field>({
    {"capacity", 1, QuantityMap},
    {"persistentVolumeSource", 2, Inline, all(kVolumeSource)},
    textList("accessModes", 3),
    presence("claimRef", 4),
    {"storageClassName", 6},
    {"volumeMode", 8},
    objectOf("nodeAffinity", 9, kVolumeAffinity),
});
constexpr auto kVolumeStatus = std::to_array<Field>({{"phase", 1}});
constexpr std::array kVolume{kMetadataField, objectOf("spec", 2, kVolumeSpec), objectOf("status", 3, kVolumeStatus)};

constexpr auto kAttachLimit = std::to_array<Field>({{"count", 1, Integer}});
constexpr auto kNodeDriver = std::to_array<Field>({{"name", 1}, objectOf("allocatable", 4, kAttachLimit)});
constexpr std::array kCsiNodeSpec{listOf("drivers", 1, kNodeDriver)};
constexpr std::array kCsiNode{kMetadataField, objectOf("spec", 2, kCsiNodeSpec)};

constexpr auto kAttachmentSource = std::to_array<Field>({{"persistentVolumeName", 1}});
constexpr auto kAttachmentSpec = std::to_array<Field>({
    {"attacher", 1}, objectOf("source", 2, kAttachmentSource), {"nodeName", 3}});
constexpr std::array kAttachment{kMetadataField, objectOf("spec", 2, kAttachmentSpec)};

// Pod

constexpr auto kEmptyDir = std::to_array<Field>({{"medium", 1}});
constexpr auto kClaimReference = std::to_array<Field>({{"claimName", 1}});
constexpr std::array kEphemeral{objectOf("volumeClaimTemplate", 1, kClaim)};
constexpr std::array kPodVolumeSource{
    objectOf("emptyDir", 2, kEmptyDir),
    objectOf("gcePersistentDisk", 3, kGceDisk),
    objectOf("awsElasticBlockStore", 4, kByVolumeId),
    presence("iscsi", 8),
    objectOf("persistentVolumeClaim", 10, kClaimReference),
    presence("rbd", 11),
    objectOf("cinder", 13, kByVolumeId),
    objectOf("azureFile", 18, kAzureFile),
    objectOf("vsphereVolume", 20, kVsphereDisk),
    objectOf("azureDisk", 22, kAzureDisk),
    objectOf("portworxVolume", 24, kByVolumeId),
    objectOf("ephemeral", 29, kEphemeral),
};
constexpr auto kPodVolume = std::to_array<Field>({{"name", 1}, {"volumeSource", 2, Inline, all(kPodVolumeSource)}});

constexpr auto kPort = std::to_array<Field>({{"hostPort", 2, Integer}, {"protocol", 4}, {"hostIP", 5}});
constexpr std::array kMount{textList("bindMountOptions", 8)};
constexpr auto kRestartRule = std::to_array<Field>({{"action", 1}});
constexpr auto kContainer = std::to_array<Field>({
    {"name", 1},
    listOf("ports", 6, kPort),
    objectOf("resources", 8, kLimitsAndRequests),
    listOf("volumeMounts", 9, kMount),
    {"restartPolicy", 24},
    listOf("restartPolicyRules", 25, kRestartRule),
});

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr auto kPodTerm = std::to_array<Field>({
    objectOf("labelSelector", 1, kSelector),
    textList("namespaces", 2),
    {"topologyKey", 3},
    objectOf("namespaceSelector", 4, kSelector),
});
constexpr std::array kNodeAffinity{objectOf(kRequired, 1, kNodeSelector)};
constexpr std::array kPodAffinity{listOf(kRequired, 1, kPodTerm)};
constexpr std::array kAffinity{
    objectOf("nodeAffinity", 1, kNodeAffinity),
    objectOf("podAffinity", 2, kPodAffinity),
    objectOf("podAntiAffinity", 3, kPodAffinity),
};
constexpr auto kSpread = std::to_array<Field>({
    {"maxSkew", 1, Integer},
    {"topologyKey", 2},
    {"whenUnsatisfiable", 3},
    objectOf("labelSelector", 4, kSelector),
    {"minDomains", 5, Integer},
    {"nodeAffinityPolicy", 6},
    {"nodeTaintsPolicy", 7},
    textList("matchLabelKeys", 8),
});
constexpr auto kToleration = std::to_array<Field>({{"key", 1}, {"operator", 2}, {"value", 3}, {"effect", 4}});
constexpr auto kGate = std::to_array<Field>({{"name", 1}});
constexpr auto kPodClaim = std::to_array<Field>({{"resourceClaimName", 3}, {"resourceClaimTemplateName", 4}});
constexpr auto kWorkloadRef = std::to_array<Field>({{"name", 1}, {"podGroup", 2}, {"podGroupReplicaKey", 3}});
constexpr auto kSchedulingGroup = std::to_array<Field>({{"podGroupName", 1}});
constexpr auto kPodSpec = std::to_array<Field>({
    listOf("volumes", 1, kPodVolume),
    listOf("containers", 2, kContainer),
    {"terminationGracePeriodSeconds", 4, Integer},
    {"nodeSelector", 7, TextMap},
    {"nodeName", 10},
    {"hostNetwork", 11, Flag},
    objectOf("affinity", 18, kAffinity),
    {"schedulerName", 19},
    listOf("initContainers", 20, kContainer),
    listOf("tolerations", 22, kToleration),
    {"priorityClassName", 24},
    {"priority", 25, Integer},
    {"overhead", 32, QuantityMap},
    listOf("topologySpreadConstraints", 33, kSpread),
    {"hostUsers", 37, Flag},
    listOf("schedulingGates", 38, kGate),
    listOf("resourceClaims", 39, kPodClaim),
    objectOf("resources", 40, kLimitsAndRequests),
    objectOf("workloadRef", 42, kWorkloadRef),
    objectOf("schedulingGroup", 43, kSchedulingGroup),
});

constexpr auto kPodCondition = std::to_array<Field>({
    {"type", 1}, {"status", 2}, {"lastTransitionTime", 4, Time}, {"reason", 5}});
constexpr auto kContainerStatus = std::to_array<Field>({
    {"name", 1}, {"allocatedResources", 10, QuantityMap}, objectOf("resources", 11, kRequests)});
constexpr auto kPodStatus = std::to_array<Field>({
    {"phase", 1},
    listOf("conditions", 2, kPodCondition),
    {"startTime", 7, Time},
    listOf("containerStatuses", 8, kContainerStatus),
    listOf("initContainerStatuses", 10, kContainerStatus),
    {"nominatedNodeName", 11},
    {"allocatedResources", 19, QuantityMap},
    objectOf("resources", 20, kRequests),
});
constexpr std::array kPod{kMetadataField, objectOf("spec", 2, kPodSpec), objectOf("status", 3, kPodStatus)};

// clang-format on

}  // namespace

Fields nodeFields() {
  return all(kNode);
}

Fields podFields() {
  return all(kPod);
}

Fields leaseFields() {
  return all(kLease);
}

Fields workloadFields(model::WorkloadKind kind) {
  return kind == model::WorkloadKind::DaemonSet ? all(kDaemonSet) : all(kReplicated);
}

Fields supportingFields(model::SupportingKind kind) {
  switch (kind) {
    case model::SupportingKind::VolumeClaim: return all(kClaim);
    case model::SupportingKind::Volume: return all(kVolume);
    case model::SupportingKind::CsiNode: return all(kCsiNode);
    case model::SupportingKind::VolumeAttachment: return all(kAttachment);
    default: return {};
  }
}

Fields listMetadataFields() {
  return all(kListMetadata);
}

Fields statusFields() {
  return all(kStatus);
}

}  // namespace draino::kube
