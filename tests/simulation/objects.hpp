#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/record.hpp"
#include "policies.hpp"

/// The fake API server's objects. Some fields are never served: they hold the truth that the oracle judges by.
namespace draino::sim {

using Version = std::uint64_t;
using Strings = std::map<std::string, std::string>;

inline std::string valueOf(const Strings& strings, const std::string& key) {
  const auto found = strings.find(key);
  return found == strings.end() ? "" : found->second;
}

struct Meta {
  std::string ns;
  std::string name;
  std::string uid;
  Version version = 0;
  WallTime createdAt;
  Strings labels;
  Strings annotations;
  /// The resourceVersion. Unlike `version`, it goes back when etcd is restored.
  Version servedVersion = 0;

  std::string key() const { return ns.empty() ? name : ns + '/' + name; }
};

struct Condition {
  std::string status;
  /// By the writer's clock.
  WallTime stamp;
  /// When it really changed.
  Instant since;
  std::string reason;
  std::string message;
};

struct Node : Meta {
  bool unschedulable = false;
  std::vector<std::string> taints;
  std::map<std::string, Condition> conditions;
  /// Every pod that asks for CPU asks for one.
  int cpus = 0;

  /// `draino/record`, decoded.
  std::optional<model::Record> record;
  /// An installation, `admin` or `old draino`.
  std::string cordonedBy;
  /// The version in which an admin last uncordoned it.
  Version uncordonedIn = 0;
  Duration clockError{};
  bool kubeletRuns = true;

  bool has(const std::string& type, const std::string& status) const {
    const auto found = conditions.find(type);
    return found != conditions.end() && found->second.status == status;
  }
  bool ready() const { return has("Ready", "True"); }
  bool controlPlane() const { return labels.contains("node-role.kubernetes.io/control-plane"); }
  std::string zone() const { return valueOf(labels, "topology.kubernetes.io/zone"); }
  const model::Record* recordOf(const std::string& installation) const {
    return record && record->installation == installation ? &*record : nullptr;
  }
};

struct Pod : Meta {
  /// Empty for a pod with no controller.
  std::string ownerKind;
  std::string workload;
  std::string node;
  bool emptyDir = false;
  bool toleratesCordon = false;
  bool critical = false;
  Duration gracePeriod = 30s;
  bool running = false;
  bool unschedulable = false;
  std::optional<WallTime> deleteBy;
  Duration deletionGrace{};

  bool mirror() const { return annotations.contains("kubernetes.io/config.mirror"); }
  /// Such a pod asks for CPU, and a drained node does not hold it.
  bool occupies() const { return ownerKind != "DaemonSet" && !mirror(); }
};

struct Namespace : Meta {};

/// One edit of a tenant's ConfigMap.
struct Edit {
  std::string text;
  /// Empty if the text is not valid.
  std::vector<Policy> policies;
};

struct ConfigMap : Meta {
  /// Every edit since it was created. The last is served.
  std::vector<std::shared_ptr<const Edit>> edits;
};

/// Covers the workload of its name.
struct Budget : Meta {
  int minAvailable = 0;
  int disruptionsAllowed = 0;
};

struct Lease : Meta {
  std::string holder;
  std::int64_t seconds = 0;
  std::string renewTime;
  Instant renewedAt;
};

std::string toJson(const Node& node);
std::string toJson(const Pod& pod);
std::string toJson(const Namespace& ns);
std::string toJson(const ConfigMap& configMap);
std::string toJson(const Budget& budget);
std::string toJson(const Lease& lease);

}  // namespace draino::sim
