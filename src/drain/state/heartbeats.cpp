#include "state/heartbeats.hpp"

namespace draino::drain {

bool Heartbeats::put(const model::Heartbeat& heartbeat, bool fromList, model::Moment now) {
  const auto [known, added] = leases_.try_emplace(heartbeat.node);
  const bool renewed = added ? !fromList : known->second.renewTime != heartbeat.renewTime;
  if (renewed) known->second.renewedAt = now;
  known->second.renewTime = heartbeat.renewTime;
  return renewed;
}

void Heartbeats::forget(const std::string& node) {
  leases_.erase(node);
  confirmedUntil_.erase(node);
}

bool Heartbeats::setLive(bool live, model::Moment now) {
  if (live == liveSince_.has_value()) return false;
  liveSince_ = live ? std::optional(now) : std::nullopt;
  reads_.clear();
  readStarts_.clear();
  confirmedUntil_.clear();
  return true;
}

std::optional<Heartbeats::Silence> Heartbeats::silence(const std::string& node) const {
  if (!liveSince_) return std::nullopt;
  Silence silence{*liveSince_};
  if (const auto confirmed = confirmedUntil_.find(node); confirmed != confirmedUntil_.end()) {
    silence.confirmedUntil = confirmed->second;
  }
  const auto lease = leases_.find(node);
  if (lease == leases_.end()) return silence;
  const std::optional<model::Moment>& renewedAt = lease->second.renewedAt;
  silence.hasLease = true;
  silence.sawRenewal = renewedAt && renewedAt->steady >= liveSince_->steady;
  if (silence.sawRenewal) silence.since = *renewedAt;
  return silence;
}

bool Heartbeats::startRead(const std::string& node, model::Instant now) {
  if (!readStarts_.try_emplace(node, now).second) return false;
  reads_[now].nodes.push_back(node);
  reads_[now].unanswered.insert(node);
  return true;
}

std::vector<std::string> Heartbeats::finishRead(const std::string& node) {
  const auto start = readStarts_.find(node);
  if (start == readStarts_.end()) return {};
  reads_.at(start->second).unanswered.erase(node);
  std::vector<std::string> confirmed;
  while (!reads_.empty() && reads_.begin()->second.unanswered.empty()) {
    const auto finished = reads_.extract(reads_.begin());
    for (const std::string& name : finished.mapped().nodes) {
      readStarts_.erase(name);
      confirmedUntil_[name] = finished.key();
      confirmed.push_back(name);
    }
  }
  return confirmed;
}

}  // namespace draino::drain
