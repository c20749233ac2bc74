// The objects of dynamic resource allocation: devices, their classes and their claims.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "draino/model/constraints.hpp"
#include "draino/model/quantity.hpp"
#include "draino/model/time.hpp"

namespace draino::model {

struct DeviceId {
  std::string driver;
  std::string pool;
  std::string name;

  auto operator<=>(const DeviceId&) const = default;
};

/// A semantic version, as it was written.
struct Version {
  std::string text;

  bool operator==(const Version&) const = default;
};

using DeviceValue = std::variant<bool, std::int64_t, std::string, Version, Quantity>;

/// An attribute or a capacity.
struct DeviceProperty {
  /// The driver's name, if the slice gave no other.
  std::string domain;
  std::string name;
  DeviceValue value;

  bool operator==(const DeviceProperty&) const = default;
};

struct Device {
  std::string name;
  std::vector<DeviceProperty> attributes;
  std::vector<DeviceProperty> capacity;
  /// Describes a feature that this model cannot hold, such as "device taints". Usually empty.
  std::string unsupported;

  bool operator==(const Device&) const = default;
};

struct ResourceSlice {
  std::string driver;
  std::string pool;
  std::int64_t generation = 0;
  std::int64_t slicesInPool = 1;
  /// With neither `node` nor `nodes`, every node can reach the devices.
  std::string node;
  std::optional<NodeAffinity> nodes;
  std::vector<Device> devices;

  bool operator==(const ResourceSlice&) const = default;
};

struct DeviceTaintRule {
  /// False if the rule selects nothing, or its effect keeps no pod away.
  bool repels = true;
  /// Each part that is empty matches any device.
  DeviceId devices;

  bool operator==(const DeviceTaintRule&) const = default;
};

struct DeviceClass {
  /// CEL expressions.
  std::vector<std::string> selectors;
  std::string extendedResource;
  WallTime createdAt;

  bool operator==(const DeviceClass&) const = default;
};

/// One way to meet a request.
struct DeviceChoice {
  /// `REQUEST`, or `REQUEST/SUBREQUEST`.
  std::string name;
  std::string deviceClass;
  /// CEL expressions.
  std::vector<std::string> selectors;
  /// If absent, all the matching devices of the node.
  std::optional<std::int64_t> count = 1;

  bool operator==(const DeviceChoice&) const = default;
};

/// A `matchAttribute` constraint.
struct DeviceMatch {
  /// `DOMAIN/NAME`.
  std::string attribute;
  /// If empty, all of the claim's requests.
  std::vector<std::string> requests;

  bool operator==(const DeviceMatch&) const = default;
};

/// The spec of a ResourceClaim.
struct DeviceNeeds {
  /// For each request, its choices in order of preference.
  std::vector<std::vector<DeviceChoice>> requests;
  std::vector<DeviceMatch> matches;
  /// Describes a feature that this model cannot hold, such as "admin access". Usually empty.
  std::string unsupported;

  bool operator==(const DeviceNeeds&) const = default;
};

struct ResourceClaim {
  DeviceNeeds needs;
  bool allocated = false;
  /// Without those held for admin access, which stay free for others.
  std::vector<DeviceId> devices;
  /// Where the allocated devices can be reached. If absent, everywhere.
  std::optional<NodeAffinity> nodes;
  /// UIDs.
  std::vector<std::string> reservedFor;
  bool deleting = false;

  bool operator==(const ResourceClaim&) const = default;
};

struct ResourceClaimTemplate {
  DeviceNeeds needs;

  bool operator==(const ResourceClaimTemplate&) const = default;
};

}  // namespace draino::model
