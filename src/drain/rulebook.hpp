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
#include "label_index.hpp"

namespace draino::drain {

/// How long the protections and cordons of a policy or grant outlast it.
inline constexpr model::Duration kLinger = std::chrono::minutes(1);

struct TrackedNode;

/// A policy together with its grant.
struct Rule {
  enum class Standing : std::uint8_t { Own, Foreign, Retired };

  std::shared_ptr<const policy::Policy> policy;
  std::string id;
  policy::Grant grant;
  Standing standing = Standing::Own;
  /// For a retired rule.
  model::Instant expiresAt;
  std::size_t selectedNodes = 0;
  /// The selected nodes, if the policy has recyclePods.
  std::set<const TrackedNode*> recyclingNodes;

  /// A rule that does not act can only make the service more careful.
  bool acts() const { return standing == Standing::Own && !policy->dryRun; }
  /// The grant comes first, so that a tenant's patterns neither cost nor tell anything outside it.
  bool covers(const model::Labels& labels) const { return grant.allows(labels) && policy->selects(labels); }
};

/// The order of ownership: one that drains, then the platform's, then by name.
bool outranks(const Rule* a, const Rule* b);

/// What an admin has set on a Namespace.
struct Terms {
  policy::Grant grant;
  bool paused = false;
  std::optional<model::Share> maxCordoned;
  /// Annotations that cannot be read. Each is taken in its most careful sense.
  std::vector<std::string> problems;

  bool operator==(const Terms&) const = default;
};

Terms readTerms(const model::Namespace& ns, const policy::Settings& settings);

/// The rules of every namespace; the platform's has the empty name. A change to a namespace invalidates the pointers
/// to its rules.
class Rulebook {
 public:
  using Rules = std::vector<std::unique_ptr<Rule>>;

  explicit Rulebook(const policy::Settings& settings);

  bool hasTerms(const std::string& ns, const Terms& terms) const;
  /// With none, the Namespace is gone.
  void setTerms(const std::string& ns, std::optional<Terms> terms, model::Instant now);
  void setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign, model::Instant now);
  /// Names, once, a namespace that has a retired rule to expire.
  std::optional<std::string> dueForExpiry(model::Instant now) { return expiries_.popDue(now); }
  void expire(const std::string& ns, model::Instant now);
  std::optional<model::Instant> nextExpiry() const { return expiries_.nextDue(); }

  const Rules& of(const std::string& ns) const;
  /// The rules that cover a node with these labels, in the order of ownership.
  std::vector<Rule*> covering(const model::Labels& labels) const;
  std::size_t tenantCount() const { return rules_.size(); }
  std::vector<std::string> tenants() const;
  /// Retired ones included. Null if there is none.
  const Rule* find(const std::string& id) const;
  const Terms& terms(const std::string& ns) const;
  std::vector<std::string> namespaces() const;
  bool needsHeartbeats() const { return !timingHeartbeats_.empty(); }

 private:
  Rules take(const std::string& ns);
  void install(const std::string& ns, Rules fresh, model::Instant now);
  void store(const std::string& ns, Rules rules);
  void regrant(const std::string& ns, model::Instant now);

  std::map<std::string, Rules> rules_;
  std::map<std::string, Terms> terms_;
  /// Those that have a grant.
  LabelIndex<Rule> index_;
  TimedQueue expiries_;
  std::set<std::string> timingHeartbeats_;
};

}  // namespace draino::drain
