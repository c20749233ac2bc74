// Tries the fit rules in order, for one pod on one node.
#pragma once

#include <optional>

#include "devices/devices.hpp"
#include "findings.hpp"
#include "storage/volumes.hpp"
#include "topology.hpp"
#include "trial.hpp"

namespace draino::capacity {

/// A pod, with all that the rules need to know of it worked out once. It is valid until the trial changes.
struct Applicant {
  Applicant(Trial& onPaper, StorageStock& storage, DeviceStock& deviceStock, const model::Pod& applying);
  Applicant(const Applicant&) = delete;
  Applicant& operator=(const Applicant&) = delete;

  const Trial& trial;
  const model::Pod& pod;
  Findings findings;
  Eligibility& eligibility;
  Topology topology;
  Volumes volumes;
  Devices devices;
};

/// The first rule that refuses the offer's node. If none does, the offer is complete.
std::optional<Rule> firstRefusal(const Applicant& applicant, Offer& offer);

/// Tries only that rule.
bool passes(Rule rule, const Applicant& applicant, Offer& offer);

/// A resource of which a node has too little.
struct Deficit {
  std::string_view resource;
  std::int64_t needed = 0;
  std::int64_t free = 0;
};

std::optional<Deficit> firstDeficit(const Applicant& applicant, HostId host);

}  // namespace draino::capacity
