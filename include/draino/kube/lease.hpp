// Reads Leases: the leader's, and the heartbeats of nodes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "draino/kube/client.hpp"
#include "draino/kube/kinds.hpp"
#include "draino/model/labels.hpp"
#include "draino/model/result.hpp"

namespace draino::kube {

struct Lease {
  std::string resourceVersion;
  model::Labels labels;
  model::Labels annotations;
  /// Empty once released.
  std::string holder;
  /// By the holder's clock.
  std::optional<model::WallTime> acquireTime;
  std::optional<model::WallTime> renewTime;
  model::Duration duration{};
  std::int32_t transitions = 0;
  /// Only read, never written.
  std::string ns;
  std::string name;
};

template <>
Kind<Lease> kindOf();

/// Empty if there is no such Lease.
using FoundLease = model::Result<std::optional<Lease>>;

/// `done` is called as long as the client lives: guard it with a Lifetime if its owner may go first.
void readLease(Client& client, const std::string& ns, const std::string& name, std::function<void(FoundLease)> done);

/// The two halves of that, for a caller that must know why it failed.
Request getLeaseRequest(const std::string& ns, const std::string& name);
FoundLease foundLeaseFrom(const Reply& reply);

/// Sets the annotations of a Lease that nobody holds. The first makes it, and the second changes it.
Request createLeaseRequest(const std::string& ns, const std::string& name, const model::Labels& annotations);
Request annotateLeaseRequest(const std::string& ns, const std::string& name, const model::Labels& annotations);
/// Only of this version.
Request deleteLeaseRequest(const std::string& ns, const std::string& name, const std::string& resourceVersion);

/// Empty if the node has no Lease.
using FoundHeartbeat = model::Result<std::optional<model::Heartbeat>>;

/// Likewise for a node's Lease. The server answers from etcd, not from a cache.
void readHeartbeat(Client& client, const std::string& node, std::function<void(FoundHeartbeat)> done);

}  // namespace draino::kube
