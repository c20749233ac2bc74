#include "state/policy_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "draino/drain/report.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "types/alarm.hpp"

namespace draino::drain {
namespace {

// So that a tenant who keeps renaming policies cannot pile up retired ones.
constexpr std::size_t kMostLingeringVersions = 2;
constexpr std::size_t kMostPoliciesPerNamespace = 192;

std::unique_ptr<BoundPolicy> boundTo(std::shared_ptr<const policy::Policy> spec, const GrantPtr& grant,
                                     BoundPolicy::Standing standing) {
  std::string id = spec->id();
  return std::make_unique<BoundPolicy>(BoundPolicy{std::move(spec), std::move(id), grant, standing});
}

const model::Requirement* labelDemandedBy(const BoundPolicy& policy) {
  const model::Requirement* demand = demandOf(policy.spec->nodeSelector);
  return demand != nullptr ? demand : demandOf(*policy.grant->nodes);
}

}  // namespace

NamespaceSettings readNamespaceSettings(const model::Namespace& ns, const policy::Settings& flags) {
  NamespaceSettings settings{.grant = std::make_shared<policy::Grant>(policy::resolveGrant(ns, flags))};
  settings.actions = policy::ActionGrant::of(ns);
  if (const std::string* paused = ns.annotations.find(model::names::kPaused)) {
    settings.paused = *paused != "false";
    if (settings.paused && *paused != "true") {
      settings.problems.push_back(fmt::format(R"(the Namespace's {} is "{}", not true or false, and counts as true)",
                                              model::names::kPaused, model::printable(*paused, 40)));
    }
  }
  if (const std::string* most = ns.annotations.find(model::names::kMaxCordoned)) {
    const auto share = model::parseShare(*most);
    settings.maxCordoned = share ? *share : model::Share{};
    if (!share) {
      settings.problems.push_back(
          fmt::format("the Namespace's {} counts as 0: {}", model::names::kMaxCordoned, share.error().message));
    }
  }
  return settings;
}

std::optional<model::Instant> BoundPolicy::recyclesAt(const model::Pod& pod, model::Moment now) const {
  if (!recycles() || pod.finished() || (!spec->isPlatform() && spec->ns != pod.ns())) return std::nullopt;
  const std::optional<model::Duration> maxAge = spec->recycleAge(pod);
  return maxAge ? std::optional(now.steady + (pod.createdAt + *maxAge - now.wall)) : std::nullopt;
}

GrantPtr grantOfEveryNode() {
  return std::make_shared<policy::Grant>(policy::Grant{.nodes = model::Selector{}});
}

bool outranks(const BoundPolicy* a, const BoundPolicy* b) {
  const auto rank = [](const BoundPolicy* policy) {
    return std::tie(policy->spec->skipDrain, policy->spec->ns, policy->spec->name, policy->standing, policy->expiresAt);
  };
  return rank(a) < rank(b);
}

PolicySet::PolicySet(const policy::Settings& settings) {
  if (!settings.platform) return;
  Policies platform;
  platform.push_back(
      boundTo(std::make_shared<policy::Policy>(*settings.platform), grantOfEveryNode(), BoundPolicy::Standing::Own));
  store("", std::move(platform));
}

bool PolicySet::hasSettings(const std::string& ns, const NamespaceSettings& settings) const {
  const auto found = settings_.find(ns);
  return found != settings_.end() && found->second == settings;
}

void PolicySet::setSettings(const std::string& ns, std::optional<NamespaceSettings> settings, model::Instant now) {
  if (settings) {
    settings_[ns] = std::move(*settings);
  } else {
    settings_.erase(ns);
  }
  regrant(ns, now);
}

void PolicySet::setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign,
                            model::Instant now) {
  Policies fresh;
  for (policy::Policy& policy : policies) {
    fresh.push_back(boundTo(std::make_shared<policy::Policy>(std::move(policy)), settingsOf(ns).grant,
                            foreign ? BoundPolicy::Standing::Foreign : BoundPolicy::Standing::Own));
  }
  install(ns, std::move(fresh), now);
}

void PolicySet::regrant(const std::string& ns, model::Instant now) {
  if (ns.empty()) return;
  Policies fresh;
  for (const auto& policy : of(ns)) {
    if (policy->standing != BoundPolicy::Standing::Retired) {
      fresh.push_back(boundTo(policy->spec, settingsOf(ns).grant, policy->standing));
    }
  }
  install(ns, std::move(fresh), now);
}

void PolicySet::install(const std::string& ns, Policies fresh, model::Instant now) {
  Policies old = take(ns);
  // The ones retired first were in force the longest, so they are the last to be crowded out.
  std::stable_partition(old.begin(), old.end(),
                        [](const auto& policy) { return policy->standing == BoundPolicy::Standing::Retired; });
  const auto inForce = static_cast<std::ptrdiff_t>(fresh.size());
  std::set<model::Instant> versions;
  for (auto& policy : old) {
    const bool succeeded = std::any_of(fresh.begin(), fresh.begin() + inForce, [&](const auto& heir) {
      return heir->id == policy->id && (*heir->grant == *policy->grant || !policy->grant->nodes);
    });
    if (succeeded || fresh.size() >= kMostPoliciesPerNamespace) continue;
    if (policy->standing != BoundPolicy::Standing::Retired) policy->expiresAt = now + kLinger;
    if (versions.size() == kMostLingeringVersions && !versions.contains(policy->expiresAt)) continue;
    versions.insert(policy->expiresAt);
    policy->standing = BoundPolicy::Standing::Retired;
    fresh.push_back(std::move(policy));
  }
  store(ns, std::move(fresh));
}

void PolicySet::expire(const std::string& ns, model::Instant now) {
  Policies policies = take(ns);
  std::erase_if(policies, [&](const auto& policy) {
    return policy->standing == BoundPolicy::Standing::Retired && policy->expiresAt <= now;
  });
  store(ns, std::move(policies));
}

PolicySet::Policies PolicySet::take(const std::string& ns) {
  for (const auto& policy : of(ns)) {
    if (policy->grant->nodes) index_.remove(labelDemandedBy(*policy), policy.get());
  }
  return std::move(policies_[ns]);
}

void PolicySet::store(const std::string& ns, Policies policies) {
  Alarm expiry;
  timingHeartbeats_.erase(ns);
  for (const auto& policy : policies) {
    if (policy->standing == BoundPolicy::Standing::Retired) expiry.by(policy->expiresAt);
    if (!policy->grant->nodes) continue;
    index_.add(labelDemandedBy(*policy), policy.get());
    if (policy->spec->heartbeatTimeout) timingHeartbeats_.insert(ns);
  }
  expiries_.schedule(ns, expiry.due);
  if (policies.empty()) {
    policies_.erase(ns);
  } else {
    policies_[ns] = std::move(policies);
  }
}

const PolicySet::Policies& PolicySet::of(const std::string& ns) const {
  static const Policies none;
  const auto found = policies_.find(ns);
  return found == policies_.end() ? none : found->second;
}

std::vector<BoundPolicy*> PolicySet::covering(const model::Labels& labels) const {
  std::vector<BoundPolicy*> policies;
  index_.visitCandidates(labels, [&](BoundPolicy* policy) {
    if (policy->covers(labels)) policies.push_back(policy);
    return true;
  });
  std::ranges::sort(policies, outranks);
  return policies;
}

std::vector<std::string> PolicySet::tenants() const {
  std::vector<std::string> names;
  names.reserve(policies_.size());
  for (const auto& [name, policies] : policies_) names.push_back(name);
  return names;
}

const BoundPolicy* PolicySet::find(const std::string& id) const {
  for (const auto& policy : of(std::string(tenantOf(id)))) {
    if (policy->id == id) return policy.get();
  }
  return nullptr;
}

const NamespaceSettings& PolicySet::settingsOf(const std::string& ns) const {
  static const NamespaceSettings unseen;
  const auto found = settings_.find(ns);
  return found == settings_.end() ? unseen : found->second;
}

std::vector<std::string> PolicySet::namespaces() const {
  std::vector<std::string> names;
  names.reserve(settings_.size());
  for (const auto& [name, settings] : settings_) names.push_back(name);
  return names;
}

}  // namespace draino::drain
