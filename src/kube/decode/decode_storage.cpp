#include <algorithm>
#include <array>

#include "decode/decode_scheduling.hpp"
#include "interning/intern.hpp"
#include "interning/intern_labels.hpp"

namespace draino::kube {
namespace {

/// An in-tree volume plugin, and the CSI driver that has taken over from it.
struct Migration {
  /// The volume's field, and within it the one that names the disk.
  std::string_view source;
  std::string_view id;
  std::string_view provisioner;
  std::string_view driver;
};

constexpr std::array<Migration, 7> kMigrations{{
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"azureFile", "shareName", "kubernetes.io/azure-file", "file.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
    {"vsphereVolume", "volumePath", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"},
}};

std::string driverOfProvisioner(std::string_view provisioner) {
  const auto* migration = std::ranges::find(kMigrations, provisioner, &Migration::provisioner);
  return std::string(migration == kMigrations.end() ? provisioner : migration->driver);
}

std::optional<std::int64_t> decodeBytes(const Json& quantity) {
  if (!quantity) return std::nullopt;
  return std::max<std::int64_t>(decodeQuantity(quantity).whole, 0);
}

/// The old annotation still wins over the field.
std::optional<std::string> decodeClassName(const Json& object) {
  const Json annotation = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  const Json name = annotation ? annotation : object["spec"]["storageClassName"];
  return name ? std::optional(name.text()) : std::nullopt;
}

model::Shared<model::NodeAffinity> internAffinity(std::optional<model::NodeAffinity> affinity) {
  if (!affinity) return {};
  std::size_t hash = 0;
  for (const model::NodeAffinity::Term& term : affinity->terms) {
    for (const model::Requirement& requirement : term.labels.requirements) {
      for (const std::string& value : requirement.values) hashInto(hash, value);
    }
  }
  return intern(*affinity, hash);
}

model::NodeAffinity::Term decodeTopologyTerm(const Json& term) {
  return {.labels = {term["matchLabelExpressions"].map([](const Json& expression) {
            return model::Requirement{expression["key"].text(), model::Requirement::Operator::In,
                                      expression["values"].texts()};
          })}};
}

}  // namespace

std::optional<model::InlineDisk> decodeMigratedDisk(const Json& volume) {
  for (const Migration& migration : kMigrations) {
    if (const Json source = volume[migration.source]) {
      return model::InlineDisk{std::string(migration.driver), source[migration.id].text()};
    }
  }
  return std::nullopt;
}

model::VolumeRequest decodeVolumeRequest(const Json& claim) {
  const Json spec = claim["spec"];
  return {.storageClass = decodeClassName(claim),
          .bytes = decodeBytes(spec["resources"]["requests"]["storage"]).value_or(0),
          .accessModes = spec["accessModes"].texts(),
          .block = spec["volumeMode"].view() == "Block",
          .selector = decodeOptionalSelector(spec["selector"]).value_or(model::Selector{})};
}

model::VolumeClaim decodeVolumeClaim(const Json& object) {
  const Json metadata = object["metadata"];
  const Json volume = object["spec"]["volumeName"];
  const Json selectedNode = metadata["annotations"]["volume.kubernetes.io/selected-node"];
  return {.request = decodeVolumeRequest(object),
          .volume = volume.text(),
          .selectedNode = volume.view().empty() ? selectedNode.text() : "",
          .deleting = static_cast<bool>(metadata["deletionTimestamp"])};
}

model::Volume decodeVolume(const Json& object) {
  const Json metadata = object["metadata"];
  const Json spec = object["spec"];
  const auto migrated = decodeMigratedDisk(spec);
  return {.storageClass = decodeClassName(object).value_or(""),
          .bytes = decodeBytes(spec["capacity"]["storage"]).value_or(0),
          .accessModes = spec["accessModes"].texts(),
          .block = spec["volumeMode"].view() == "Block",
          .labels = internEntries(metadata["labels"]),
          .nodeAffinity = internAffinity(decodeNodeAffinity(spec["nodeAffinity"]["required"])),
          .driver = migrated ? migrated->driver : spec["csi"]["driver"].text(),
          .available =
              object["status"]["phase"].view() == "Available" && !spec["claimRef"] && !metadata["deletionTimestamp"]};
}

model::StorageClass decodeStorageClass(const Json& object) {
  const Json metadata = object["metadata"];
  const Json annotations = metadata["annotations"];
  model::StorageClass decoded{
      .provisioner = object["provisioner"].text(),
      .driver = driverOfProvisioner(object["provisioner"].view()),
      .waitsForConsumer = object["volumeBindingMode"].view() == "WaitForFirstConsumer",
      .isDefault = annotations["storageclass.kubernetes.io/is-default-class"].view() == "true" ||
                   annotations["storageclass.beta.kubernetes.io/is-default-class"].view() == "true",
      .createdAt = metadata["creationTimestamp"].time().value_or(model::WallTime{})};
  if (const Json allowed = object["allowedTopologies"]; allowed.size() != 0) {
    decoded.topologies = model::NodeAffinity{allowed.map(decodeTopologyTerm)};
  }
  return decoded;
}

model::CsiDriver decodeCsiDriver(const Json& object) {
  return {.reportsCapacity = object["spec"]["storageCapacity"].flag()};
}

model::CsiNode decodeCsiNode(const Json& object) {
  model::CsiNode node;
  object["spec"]["drivers"].forEach([&](const Json& driver) {
    if (const Json count = driver["allocatable"]["count"]) node.volumeLimits[driver["name"].text()] = count.integer();
  });
  return node;
}

model::StorageCapacity decodeStorageCapacity(const Json& object) {
  return {.storageClass = object["storageClassName"].text(),
          .nodes = decodeOptionalSelector(object["nodeTopology"]),
          .freeBytes = decodeBytes(object["capacity"]),
          .largestVolume = decodeBytes(object["maximumVolumeSize"])};
}

model::VolumeAttachment decodeVolumeAttachment(const Json& object) {
  const Json spec = object["spec"];
  return {spec["attacher"].text(), spec["nodeName"].text(), spec["source"]["persistentVolumeName"].text()};
}

}  // namespace draino::kube
