// Knows how much storage is left for new volumes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storage/attachments.hpp"
#include "trial.hpp"

namespace draino::capacity {

/// The storage that new volumes can come from, less what is taken in a trial. Indexed by node on first use.
class StorageStock {
 public:
  /// What one node can reach of one storage class, in order of name.
  struct Supply {
    std::vector<const std::pair<const std::string, model::Volume>*> volumes;
    std::vector<const std::pair<const std::string, model::StorageCapacity>*> capacities;
  };

  explicit StorageStock(const Trial& trial) : inventory_(trial.inventory()), attachments_(trial) {}

  const VolumesByDriver& attachedTo(HostId host) { return attachments_.on(host); }

  /// By HostId.
  const std::vector<Supply>& supply(const std::string& storageClass);
  void take(const std::vector<StorageUse>& uses) { taken_.insert(taken_.end(), uses.begin(), uses.end()); }
  const std::vector<StorageUse>& taken() const { return taken_; }

 private:
  std::set<HostId> hostsMatching(const model::NodeAffinity& affinity);
  /// Those that match, and perhaps more.
  std::vector<HostId> shortlist(const model::Selector& selector);

  const Inventory& inventory_;
  Attachments attachments_;
  std::map<std::string, std::vector<Supply>> supplies_;
  std::map<std::string, std::unordered_multimap<std::string_view, HostId>> hostsByLabel_;
  std::vector<StorageUse> taken_;
};

}  // namespace draino::capacity
