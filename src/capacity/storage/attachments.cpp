#include "storage/attachments.hpp"

#include <utility>

namespace draino::capacity {

std::pair<std::string, const model::StorageClass*> storageClassOf(const Catalog& catalog,
                                                                  const model::VolumeRequest& request) {
  const auto& classes = catalog.of<model::StorageClass>();
  if (request.storageClass) return {*request.storageClass, classes.find(*request.storageClass)};
  std::pair<std::string, const model::StorageClass*> newest;
  // One that cannot be read may be the default.
  if (!classes.complete()) return newest;
  for (const auto& [name, candidate] : classes.objects) {
    if (candidate.isDefault && (newest.second == nullptr || candidate.createdAt > newest.second->createdAt)) {
      newest = {name, &candidate};
    }
  }
  return newest;
}

void addVolumesOf(const Catalog& catalog, const model::Pod& pod, const std::string& owner, VolumesByDriver& into) {
  const auto addByClass = [&](const model::VolumeRequest& request, const std::string& identity) {
    if (const auto* found = storageClassOf(catalog, request).second) into[found->driver].insert(identity);
  };
  const auto addClaim = [&](const std::string& name) {
    const std::string key = model::supportingKey(pod.ns(), name);
    const auto* claim = catalog.of<model::VolumeClaim>().find(key);
    if (claim == nullptr) return false;
    if (const auto* volume = catalog.of<model::Volume>().find(claim->volume)) {
      into[volume->driver].insert(claim->volume);
    } else {
      addByClass(claim->request, key);
    }
    return true;
  };
  const model::Constraints& constraints = pod.shape->constraints;
  for (const model::ClaimName& name : constraints.volumeClaims) addClaim(name.forPod(pod.name));
  for (const auto& volume : constraints.ephemeralVolumes) {
    if (owner != pod.uid || !addClaim(pod.name + "-" + volume.name))
      addByClass(volume.request, owner + ":" + volume.name);
  }
  for (const model::InlineDisk& disk : constraints.inlineDisks) into[disk.driver].insert("inline:" + disk.id);
}

void Attachments::indexObjects() {
  for (const auto& [name, attachment] : trial_.catalog().of<model::VolumeAttachment>().objects) {
    // As kube-scheduler does, count a disk that is named in a pod only by that pod.
    if (attachment.volume.empty()) continue;
    if (const auto host = trial_.inventory().findHost(attachment.node)) {
      byHost_[*host].volumes[attachment.driver].insert(attachment.volume);
    }
  }
}

const VolumesByDriver& Attachments::on(HostId host) {
  if (!std::exchange(indexed_, true)) indexObjects();
  OnNode& node = byHost_[host];
  for (const auto& pods = trial_.podsOn(host); node.podsCounted < pods.size(); ++node.podsCounted) {
    const model::Pod& pod = *pods[node.podsCounted];
    const bool replacement = pod.node != trial_.node(host).name;
    addVolumesOf(trial_.catalog(), pod, replacement ? "after " + pod.uid.text() : pod.uid.text(), node.volumes);
  }
  return node.volumes;
}

}  // namespace draino::capacity
