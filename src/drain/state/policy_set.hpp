// Every namespace's policies, with their grants.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/timed_queue.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/share.hpp"
#include "draino/policy/grant.hpp"
#include "draino/policy/settings.hpp"
#include "state/label_index.hpp"

namespace draino::drain {

/// How long the protections and cordons of a policy or grant outlast it.
inline constexpr model::Duration kLinger = std::chrono::minutes(1);

/// The id of the policy, made of the default settings, that a plan uses where no other would fire.
inline constexpr const char* kStandInId = "defaults";

/// Never null. A grant names every label of the control plane, so all that use it share one copy.
using GrantPtr = std::shared_ptr<const policy::Grant>;
GrantPtr grantOfEveryNode();

struct TrackedNode;

/// A policy together with its grant.
struct BoundPolicy {
  enum class Standing : std::uint8_t {
    Own,
    /// Another installation acts on it.
    Foreign,
    /// It or its grant is gone, and it lingers.
    Retired,
  };

  std::shared_ptr<const policy::Policy> spec;
  std::string id;
  GrantPtr grant;
  Standing standing = Standing::Own;
  /// For a retired policy.
  model::Instant expiresAt;
  /// Its nodes have been found, and are kept up to date from now on.
  bool matched = false;
  std::size_t selectedNodes = 0;
  /// The selected nodes, if the policy has recyclePods.
  std::set<const TrackedNode*> recyclingNodes;
  /// The kinds that an admin's request evicts, whatever their tenant's policy says. A request has no `grant`.
  policy::EvictKinds alsoEvicts;

  /// One that does not act can only make the service more careful.
  bool acts() const { return standing == Standing::Own && !spec->dryRun; }
  /// The grant comes first, so that a tenant's patterns neither cost nor tell anything outside it.
  bool covers(const model::Labels& labels) const { return grant->allows(labels) && spec->selects(labels); }
  bool recycles() const { return standing == Standing::Own && !spec->skipDrain && !recyclingNodes.empty(); }
  /// When the pod is old enough for recyclePods, if that is about it at all.
  std::optional<model::Instant> recyclesAt(const model::Pod& pod, model::Moment now) const;
};

/// The order of ownership: one that drains, then the platform's, then by name.
bool outranks(const BoundPolicy* a, const BoundPolicy* b);

/// What an admin has set on a Namespace.
struct NamespaceSettings {
  GrantPtr grant = std::make_shared<policy::Grant>();
  bool paused = false;
  std::optional<model::Share> maxCordoned;
  policy::ActionGrant actions;
  /// Annotations that cannot be read. Each is taken in its most careful sense.
  std::vector<std::string> problems;

  bool operator==(const NamespaceSettings& other) const {
    return *grant == *other.grant && paused == other.paused && maxCordoned == other.maxCordoned &&
           actions == other.actions && problems == other.problems;
  }
};

NamespaceSettings readNamespaceSettings(const model::Namespace& ns, const policy::Settings& flags);

/// The policies of every namespace; the platform's has the empty name. A change to a namespace invalidates the pointers
/// to its policies.
class PolicySet {
 public:
  using Policies = std::vector<std::unique_ptr<BoundPolicy>>;

  explicit PolicySet(const policy::Settings& settings);

  bool hasSettings(const std::string& ns, const NamespaceSettings& settings) const;
  /// With none, the Namespace is gone.
  void setSettings(const std::string& ns, std::optional<NamespaceSettings> settings, model::Instant now);
  void setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign, model::Instant now);
  /// Names, once, a namespace that has a retired policy to expire.
  std::optional<std::string> dueForExpiry(model::Instant now) { return expiries_.popDue(now); }
  void expire(const std::string& ns, model::Instant now);
  std::optional<model::Instant> nextExpiry() const { return expiries_.nextDue(); }

  const Policies& of(const std::string& ns) const;
  /// The policies that cover a node with these labels, in the order of ownership.
  std::vector<BoundPolicy*> covering(const model::Labels& labels) const;
  std::vector<std::string> tenants() const;
  /// Retired ones included. Null if there is none.
  const BoundPolicy* find(const std::string& id) const;
  const NamespaceSettings& settingsOf(const std::string& ns) const;
  std::vector<std::string> namespaces() const;
  bool needsHeartbeats() const { return !timingHeartbeats_.empty(); }

 private:
  Policies take(const std::string& ns);
  void install(const std::string& ns, Policies fresh, model::Instant now);
  void store(const std::string& ns, Policies policies);
  void regrant(const std::string& ns, model::Instant now);

  std::map<std::string, Policies> policies_;
  std::map<std::string, NamespaceSettings> settings_;
  /// Those that have a grant.
  LabelIndex<BoundPolicy> index_;
  TimedQueue expiries_;
  std::set<std::string> timingHeartbeats_;
};

}  // namespace draino::drain
