// The question put to the capacity check, and its answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "draino/capacity/shortfall.hpp"
#include "draino/model/devices.hpp"
#include "draino/model/node.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/resources.hpp"

namespace draino::capacity {

using NodePtr = std::shared_ptr<const model::Node>;
using PodPtr = std::shared_ptr<const model::Pod>;

enum class Verdict : std::uint8_t { Yes, No, Unknown, Pinned };

std::string_view toString(Verdict verdict);

/// What a change to the cluster may do for pods that did not fit.
enum class RoomChange : std::uint8_t {
  None,
  /// A pod arrived or changed, which can satisfy only pod affinity, anti-affinity and spread.
  Neighbours,
  MoreRoom,
};

/// A volume that is yet to be bound or made.
struct StorageUse {
  /// The existing PersistentVolume that it would bind, if any.
  std::string volume;
  /// Otherwise the CSIStorageCapacity, as `NAMESPACE/NAME`, that it would come out of, if any.
  std::string capacity;
  std::int64_t bytes = 0;

  bool operator==(const StorageUse&) const = default;
};

/// Room set aside on `node` for the replacement of `pod`.
struct Reservation {
  PodPtr pod;
  std::string node;
  std::vector<model::DeviceId> devices;
  std::vector<StorageUse> storage;
};

/// Makes a placement cheaper, for those who ask for many.
struct Bounds {
  /// If not empty, only these nodes are tried.
  std::set<std::string> among;
  /// Lowers the bound on the work.
  std::size_t mostSteps = SIZE_MAX;
};

struct Request {
  /// The node that the pods leave. It takes nothing, unless `sourceStaysOpen`.
  std::string source;
  std::vector<PodPtr> pods;
  /// Nodes that take nothing, besides those that are cordoned or not Ready. May be unset.
  std::function<bool(const model::Node&)> excluded;
  /// Made earlier and not yet redeemed. Those for `pods` themselves are disregarded.
  std::vector<Reservation> reservations;
  /// The pods are evicted with no cordon, so their replacements may come back.
  bool sourceStaysOpen = false;
  Bounds bounds;
};

using PodTest = std::function<bool(const model::Pod&)>;

struct PodPlacement {
  PodPtr pod;
  Verdict verdict = Verdict::Yes;
  /// Empty unless the verdict is Yes, and for a DaemonSet's pod, which is not replaced elsewhere.
  std::string destination;
  /// Also made for an Unknown pod, which may well take the room.
  std::optional<Reservation> reservation;
  /// Set unless the verdict is Yes.
  std::optional<Shortfall> shortfall;
};

struct NodeUse {
  std::string node;
  model::Resources allocatable;
  /// With the room of reservations and pending pods.
  model::Resources before;
  model::Resources after;
};

struct Placement {
  /// In the order of the request.
  std::vector<PodPlacement> pods;
  /// By name.
  std::vector<NodeUse> destinations;

  /// No if any pod does not fit, else Unknown if any is unknown, else Yes. Pinned pods do not count.
  Verdict verdict() const;
  /// Whether placing again is worth it after such a change.
  bool mayGainFrom(RoomChange change) const;
};

}  // namespace draino::capacity
