#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "draino/plan/forecast.hpp"
#include "source.hpp"
#include "survey.hpp"

namespace draino::cli {

/// What `status` shows. Whatever a tenant's rights cannot tell is empty.
struct Board {
  struct Limit {
    std::size_t used = 0;
    std::size_t most = 0;
  };

  struct Cluster {
    std::string lease;
    /// Empty if no replica holds the Lease.
    std::string leader;
    std::size_t nodes = 0;
    Limit cordons;
    Limit drains;
    bool paused = false;
    std::vector<std::string> trippedZones;
  };

  struct Policy {
    std::string id;
    std::size_t selectedNodes = 0;
    std::size_t outsideGrant = 0;
    std::optional<Limit> cordons;
    std::optional<Limit> drains;
  };

  struct Tenant {
    /// Empty for the platform.
    std::string ns;
    bool accepted = true;
    std::vector<std::string> errors;
    std::vector<std::string> warnings;
    std::vector<Policy> policies;
  };

  struct Node {
    std::string name;
    /// That of the label draino/state, or `held`, `pending` or `healthy`.
    std::string state;
    std::string policy;
    std::string reason;
    std::optional<model::Record> record;
    std::vector<std::string> triggers;
    /// Only for the node that was asked about.
    std::vector<std::string> selectedBy;
    std::optional<std::vector<plan::PodForecast>> pods;

    std::size_t podsToEvict() const;
  };

  model::WallTime time;
  std::optional<Cluster> cluster;
  std::vector<Tenant> tenants;
  std::vector<Node> nodes;
  std::vector<std::string> notes;
};

/// From the whole cluster if the user may read it, else from the current namespace's draino/status. With a `node`, the
/// board has that one alone, even if it is healthy.
model::Result<Board> readBoard(const Invocation& call, Source& source, const std::string& node);

}  // namespace draino::cli
