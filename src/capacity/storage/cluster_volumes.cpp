// The part of Cluster that says what a pod's volumes mean for its move.

#include <algorithm>

#include "draino/capacity/cluster.hpp"
#include "storage/attachments.hpp"

namespace draino::capacity {

std::optional<std::string> Cluster::singleNodeVolumeOf(const model::Pod& pod) const {
  const model::Constraints& constraints = pod.shape->constraints;
  if (!constraints.inlineDisks.empty()) return "its disk " + constraints.inlineDisks.front().id;
  const auto isShared = [](const std::string& mode) { return mode == "ReadWriteMany" || mode == "ReadOnlyMany"; };
  for (const model::ClaimName& claimName : constraints.volumeClaims) {
    const std::string name = claimName.forPod(pod.name);
    const auto* claim = inventory_->catalog.of<model::VolumeClaim>().find(model::supportingKey(pod.ns(), name));
    if (claim != nullptr && std::ranges::none_of(claim->request.accessModes, isShared)) return "its claim " + name;
  }
  return std::nullopt;
}

bool Cluster::hasUnusedAttachment(const std::string& node, const std::vector<PodPtr>& pods) const {
  const Catalog& catalog = inventory_->catalog;
  std::set<std::string> attached;
  for (const auto& [name, attachment] : catalog.of<model::VolumeAttachment>().objects) {
    if (attachment.node == node && !attachment.volume.empty()) attached.insert(attachment.volume);
  }
  if (attached.empty()) return false;
  VolumesByDriver used;
  for (const PodPtr& pod : pods) {
    if (!pod->finished()) addVolumesOf(catalog, *pod, pod->uid, used);
  }
  for (const auto& [driver, volumes] : used) {
    for (const std::string& volume : volumes) attached.erase(volume);
  }
  return !attached.empty();
}

}  // namespace draino::capacity
