#include "spacing.hpp"

namespace draino::drain {
namespace {

// With ids of at most 135 bytes, this many fit Kubernetes' 256 KiB for an object's annotations.
constexpr std::size_t kMostStoredStarts = 1200;

const Rule* ruleOfKey(const Rulebook& rules, const std::string& key) {
  return rules.find(key.substr(0, key.find(kRecycleSuffix)));
}

}  // namespace

void Spacing::prune(const Rulebook& rules) {
  std::erase_if(starts_, [&](const auto& entry) { return ruleOfKey(rules, entry.first) == nullptr; });
}

void Spacing::note(const std::string& policy, model::Moment start) {
  const auto [known, added] = starts_.try_emplace(policy, Start{start});
  if (!added && known->second.at.steady >= start.steady) return;
  known->second = Start{start};
  changed_ = true;
}

void Spacing::inherit(const Starts& stored, model::Moment now) {
  for (const auto& [policy, start] : stored) note(policy, now.recall(start));
  for (auto& [policy, start] : starts_) start.saved = false;
  changed_ = true;
}

void Spacing::markSaved(const Starts& stored) {
  for (const auto& [policy, at] : stored) {
    const auto found = starts_.find(policy);
    if (found != starts_.end() && found->second.at.wall == at) found->second.saved = true;
  }
}

std::optional<model::Moment> Spacing::lastStart(const std::string& policy) const {
  const auto found = starts_.find(policy);
  return found == starts_.end() ? std::nullopt : std::optional(found->second.at);
}

bool Spacing::awaitsSaving(const Rule& rule, model::Moment now) const {
  const auto found = starts_.find(rule.id);
  return found != starts_.end() && !found->second.saved &&
         now.steady < found->second.at.steady + rule.policy->drainBuffer;
}

Spacing::Starts Spacing::toStore(const Rulebook& rules, model::Moment now) {
  prune(rules);
  Starts stored;
  for (auto& [policy, start] : starts_) {
    const bool holdsBack = now.steady < start.at.steady + ruleOfKey(rules, policy)->policy->drainBuffer;
    if (holdsBack && stored.size() < kMostStoredStarts) {
      stored.emplace(policy, start.at.wall);
    } else {
      start.saved = true;
    }
  }
  return stored;
}

}  // namespace draino::drain
