// Counts the volumes attached to a node, for its attach limits.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "trial.hpp"

namespace draino::capacity {

/// Volumes' identities, by CSI driver. That of a PersistentVolume is its name.
using VolumesByDriver = std::map<std::string, std::set<std::string>>;

/// `owner` tells the pod's ephemeral volumes from those of other pods.
void addVolumesOf(const Catalog& catalog, const model::Pod& pod, const std::string& owner, VolumesByDriver& into);

/// What counts against each node's attach limits: its pods' volumes in a trial, and its VolumeAttachments.
class Attachments {
 public:
  explicit Attachments(const Trial& trial) : trial_(trial) {}

  const VolumesByDriver& on(HostId host);

 private:
  struct OnNode {
    VolumesByDriver volumes;
    std::size_t podsCounted = 0;
  };

  void indexObjects();

  const Trial& trial_;
  bool indexed_ = false;
  std::unordered_map<HostId, OnNode> byHost_;
};

/// The name and object of the class that a request gets. The object is null if there is none.
std::pair<std::string, const model::StorageClass*> storageClassOf(const Catalog& catalog,
                                                                  const model::VolumeRequest& request);

}  // namespace draino::capacity
