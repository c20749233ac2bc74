// The fit rule for a pod's devices.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/device_search.hpp"
#include "devices/device_stock.hpp"
#include "findings.hpp"
#include "trial.hpp"

namespace draino::capacity {

/// The devices of a pod's replacement: from the claims that it names, its templates and its extended resources.
class Devices {
 public:
  Devices(const Trial& trial, DeviceStock& stock, const model::Pod& pod, Findings& findings);

  bool reachesShared(HostId host) const;
  /// Whether the node gives that extended resource of the pod's as devices, and not from its allocatable.
  bool standInFor(std::size_t extended, const model::Node& node) const;
  /// Chooses the devices for each claim that is allocated anew.
  bool allocate(Offer& offer) const;
  bool needsNew() const { return !requests_.empty(); }

 private:
  struct Choice {
    std::vector<const DeviceSelector*> selectors;
    std::optional<std::int64_t> count;
    std::vector<const model::DeviceMatch*> matches;
    std::size_t claim = 0;
    /// What it takes to try one device.
    std::size_t steps = 1;
    /// For messages.
    std::string owner;
  };

  void addClaim(const std::string& name);
  void addTemplate(const std::string& name);
  void addNeeds(const model::DeviceNeeds& needs, const std::string& owner);
  void addSelectors(const std::vector<std::string>& expressions, const std::string& owner, Choice& choice);
  std::optional<Choice> choiceForExtended(const std::string& resource, std::int64_t count);
  bool selects(const Choice& choice, const StockedDevice& stocked) const;
  DeviceOption optionFor(const Choice& choice, const std::vector<const StockedDevice*>& reachable) const;

  const Trial& trial_;
  DeviceStock& stock_;
  const model::Pod& pod_;
  Findings& findings_;
  std::vector<const model::ResourceClaim*> shared_;
  std::size_t claims_ = 0;
  std::vector<std::vector<Choice>> requests_;
  /// In the order of the pod's extended resources. Empty for one that no DeviceClass serves.
  std::vector<std::optional<Choice>> extended_;
};

/// Whether the claim keeps its devices once the pod is gone.
bool outlives(const model::ResourceClaim& claim, const model::Pod& pod);

}  // namespace draino::capacity
