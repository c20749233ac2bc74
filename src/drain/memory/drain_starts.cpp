#include "memory/drain_starts.hpp"

namespace draino::drain {
namespace {

// With the rolls, the turns and the flags, this fits Kubernetes' 256 KiB for an object's annotations.
constexpr std::size_t kMostStartBytes = std::size_t{48} * 1024;
constexpr std::size_t kBytesBesideId = 33;

const BoundPolicy* policyOfKey(const PolicySet& policies, const std::string& key) {
  return policies.find(key.substr(0, key.find(kRecycleSuffix)));
}

}  // namespace

void DrainStarts::prune(const PolicySet& policies) {
  std::erase_if(starts_, [&](const auto& entry) { return policyOfKey(policies, entry.first) == nullptr; });
}

void DrainStarts::note(const std::string& policy, model::Moment start) {
  const auto [known, added] = starts_.try_emplace(policy, Start{start});
  if (!added && known->second.at.steady >= start.steady) return;
  known->second = Start{start};
  changed_ = true;
}

void DrainStarts::inherit(const Starts& stored, model::Moment now) {
  for (const auto& [policy, start] : stored) note(policy, now.recall(start));
  for (auto& [policy, start] : starts_) start.saved = false;
  changed_ = true;
}

void DrainStarts::markSaved(const Starts& stored) {
  for (const auto& [policy, at] : stored) {
    const auto found = starts_.find(policy);
    if (found != starts_.end() && found->second.at.wall == at) markSaved(found->second);
  }
}

std::optional<model::Moment> DrainStarts::lastStart(const std::string& policy) const {
  const auto found = starts_.find(policy);
  return found == starts_.end() ? std::nullopt : std::optional(found->second.at);
}

std::optional<model::Moment> DrainStarts::unsavedStart(const std::string& policy) const {
  const auto found = starts_.find(policy);
  return found == starts_.end() || found->second.saved ? std::nullopt : std::optional(found->second.at);
}

void DrainStarts::markSaved(Start& start) {
  if (!std::exchange(start.saved, true)) changes_.note(Topic::Kind::Handover);
}

DrainStarts::Starts DrainStarts::toStore(const PolicySet& policies, model::Moment now) {
  prune(policies);
  Starts stored;
  std::size_t bytes = 0;
  for (auto& [policy, start] : starts_) {
    const bool holdsBack = now.steady < start.at.steady + policyOfKey(policies, policy)->spec->drainBuffer;
    if (holdsBack && bytes < kMostStartBytes) {
      bytes += policy.size() + kBytesBesideId;
      stored.emplace(policy, start.at.wall);
    } else {
      markSaved(start);
    }
  }
  return stored;
}

}  // namespace draino::drain
