// The fit rule for a pod's volumes.
#pragma once

#include <string>
#include <vector>

#include "findings.hpp"
#include "storage/storage_stock.hpp"
#include "trial.hpp"

namespace draino::capacity {

/// The volumes of a pod's replacement: those that are bound already, and those still to be bound or made.
class Volumes {
 public:
  Volumes(const Trial& trial, StorageStock& stock, const model::Pod& pod, Findings& findings);

  bool reachesBound(HostId host) const;
  bool withinAttachLimits(Offer& offer) const;
  /// Chooses the storage for each new volume.
  bool supplyNew(Offer& offer) const;
  bool needsNew() const { return !unbound_.empty(); }

 private:
  struct Unbound {
    const model::VolumeRequest* request = nullptr;
    const model::StorageClass* storageClass = nullptr;
    const std::vector<StorageStock::Supply>* supply = nullptr;
    std::string selectedNode;
  };

  void addClaim(const std::string& name);
  void addUnbound(const model::VolumeRequest& request, std::string selectedNode);
  bool bindExisting(const Unbound& wanted, Offer& offer) const;
  bool provision(const Unbound& wanted, Offer& offer) const;
  bool drawOnCapacity(const Unbound& wanted, Offer& offer) const;

  const Trial& trial_;
  StorageStock& stock_;
  const model::Pod& pod_;
  Findings& findings_;
  std::vector<const model::Volume*> bound_;
  std::vector<Unbound> unbound_;
  VolumesByDriver attached_;
};

}  // namespace draino::capacity
