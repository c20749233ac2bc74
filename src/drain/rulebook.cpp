#include "rulebook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "alarm.hpp"
#include "draino/drain/report.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"

namespace draino::drain {
namespace {

// Three full ConfigMaps, so that a tenant who keeps renaming policies cannot pile up retired ones.
constexpr std::size_t kMostRulesPerNamespace = 192;

std::unique_ptr<Rule> makeRule(std::shared_ptr<const policy::Policy> policy, const policy::Grant& grant,
                               Rule::Standing standing) {
  std::string id = policy->id();
  return std::make_unique<Rule>(Rule{std::move(policy), std::move(id), grant, standing});
}

const model::Requirement* labelDemandedBy(const Rule& rule) {
  const model::Requirement* demand = demandOf(rule.policy->nodeSelector);
  return demand != nullptr ? demand : demandOf(*rule.grant.nodes);
}

}  // namespace

Terms readTerms(const model::Namespace& ns, const policy::Settings& settings) {
  Terms terms{.grant = policy::resolveGrant(ns, settings)};
  if (const std::string* paused = ns.annotations.find(model::names::kPaused)) {
    terms.paused = *paused != "false";
    if (terms.paused && *paused != "true") {
      terms.problems.push_back(fmt::format(R"(the Namespace's {} is "{}", not true or false, and counts as true)",
                                           model::names::kPaused, model::printable(*paused, 40)));
    }
  }
  if (const std::string* most = ns.annotations.find(model::names::kMaxCordoned)) {
    const auto share = model::parseShare(*most);
    terms.maxCordoned = share ? *share : model::Share{};
    if (!share) {
      terms.problems.push_back(
          fmt::format("the Namespace's {} counts as 0: {}", model::names::kMaxCordoned, share.error().message));
    }
  }
  return terms;
}

bool outranks(const Rule* a, const Rule* b) {
  const auto rank = [](const Rule* rule) {
    return std::tie(rule->policy->skipDrain, rule->policy->ns, rule->policy->name, rule->standing, rule->expiresAt);
  };
  return rank(a) < rank(b);
}

Rulebook::Rulebook(const policy::Settings& settings) {
  if (!settings.platform) return;
  Rules platform;
  platform.push_back(makeRule(std::make_shared<policy::Policy>(*settings.platform),
                              policy::Grant{.nodes = model::Selector{}}, Rule::Standing::Own));
  store("", std::move(platform));
}

bool Rulebook::hasTerms(const std::string& ns, const Terms& terms) const {
  const auto found = terms_.find(ns);
  return found != terms_.end() && found->second == terms;
}

void Rulebook::setTerms(const std::string& ns, std::optional<Terms> terms, model::Instant now) {
  if (terms) {
    terms_[ns] = std::move(*terms);
  } else {
    terms_.erase(ns);
  }
  regrant(ns, now);
}

void Rulebook::setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign,
                           model::Instant now) {
  Rules fresh;
  for (policy::Policy& policy : policies) {
    fresh.push_back(makeRule(std::make_shared<policy::Policy>(std::move(policy)), terms(ns).grant,
                             foreign ? Rule::Standing::Foreign : Rule::Standing::Own));
  }
  install(ns, std::move(fresh), now);
}

void Rulebook::regrant(const std::string& ns, model::Instant now) {
  if (ns.empty()) return;
  Rules fresh;
  for (const auto& rule : of(ns)) {
    if (rule->standing != Rule::Standing::Retired) {
      fresh.push_back(makeRule(rule->policy, terms(ns).grant, rule->standing));
    }
  }
  install(ns, std::move(fresh), now);
}

void Rulebook::install(const std::string& ns, Rules fresh, model::Instant now) {
  Rules old = take(ns);
  // The ones retired first were in force the longest, so they are the last to be crowded out.
  std::stable_partition(old.begin(), old.end(),
                        [](const auto& rule) { return rule->standing == Rule::Standing::Retired; });
  const auto inForce = static_cast<std::ptrdiff_t>(fresh.size());
  for (auto& rule : old) {
    const bool succeeded = std::any_of(fresh.begin(), fresh.begin() + inForce, [&](const auto& heir) {
      return heir->id == rule->id && (heir->grant == rule->grant || !rule->grant.nodes);
    });
    if (succeeded || fresh.size() >= kMostRulesPerNamespace) continue;
    if (rule->standing != Rule::Standing::Retired) rule->expiresAt = now + kLinger;
    rule->standing = Rule::Standing::Retired;
    fresh.push_back(std::move(rule));
  }
  store(ns, std::move(fresh));
}

void Rulebook::expire(const std::string& ns, model::Instant now) {
  Rules rules = take(ns);
  std::erase_if(rules,
                [&](const auto& rule) { return rule->standing == Rule::Standing::Retired && rule->expiresAt <= now; });
  store(ns, std::move(rules));
}

Rulebook::Rules Rulebook::take(const std::string& ns) {
  for (const auto& rule : of(ns)) {
    if (rule->grant.nodes) index_.remove(labelDemandedBy(*rule), rule.get());
  }
  return std::move(rules_[ns]);
}

void Rulebook::store(const std::string& ns, Rules rules) {
  Alarm expiry;
  timingHeartbeats_.erase(ns);
  for (const auto& rule : rules) {
    if (rule->standing == Rule::Standing::Retired) expiry.by(rule->expiresAt);
    if (!rule->grant.nodes) continue;
    index_.add(labelDemandedBy(*rule), rule.get());
    if (rule->policy->heartbeatTimeout) timingHeartbeats_.insert(ns);
  }
  expiries_.schedule(ns, expiry.due);
  if (rules.empty()) {
    rules_.erase(ns);
  } else {
    rules_[ns] = std::move(rules);
  }
}

const Rulebook::Rules& Rulebook::of(const std::string& ns) const {
  static const Rules none;
  const auto found = rules_.find(ns);
  return found == rules_.end() ? none : found->second;
}

std::vector<Rule*> Rulebook::covering(const model::Labels& labels) const {
  std::vector<Rule*> rules;
  index_.visitCandidates(labels, [&](Rule* rule) {
    if (rule->covers(labels)) rules.push_back(rule);
    return true;
  });
  std::ranges::sort(rules, outranks);
  return rules;
}

std::vector<std::string> Rulebook::tenants() const {
  std::vector<std::string> names;
  names.reserve(rules_.size());
  for (const auto& [name, rules] : rules_) names.push_back(name);
  return names;
}

const Rule* Rulebook::find(const std::string& id) const {
  for (const auto& rule : of(std::string(tenantOf(id)))) {
    if (rule->id == id) return rule.get();
  }
  return nullptr;
}

const Terms& Rulebook::terms(const std::string& ns) const {
  static const Terms unseen;
  const auto found = terms_.find(ns);
  return found == terms_.end() ? unseen : found->second;
}

std::vector<std::string> Rulebook::namespaces() const {
  std::vector<std::string> names;
  names.reserve(terms_.size());
  for (const auto& [name, terms] : terms_) names.push_back(name);
  return names;
}

}  // namespace draino::drain
