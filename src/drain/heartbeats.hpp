#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "draino/model/objects.hpp"
#include "draino/model/time.hpp"

namespace draino::drain {

/// When each node's Lease was last seen to change, by the local clock.
class Heartbeats {
 public:
  struct Silence {
    model::Moment since;
    /// False if the silence may have begun before the watch did.
    bool sawRenewal = false;
    bool hasLease = false;
  };

  /// A Lease that is new in a list may be of any age; one that is new in the watch was written just now.
  void put(const model::Heartbeat& heartbeat, bool fromList, model::Moment now) {
    const auto [known, added] = leases_.try_emplace(heartbeat.node);
    if (added ? !fromList : known->second.renewTime != heartbeat.renewTime) known->second.renewedAt = now;
    known->second.renewTime = heartbeat.renewTime;
  }
  void forget(const std::string& node) { leases_.erase(node); }

  /// Returns whether that is a change.
  bool setLive(bool live, model::Moment now) {
    if (live == liveSince_.has_value()) return false;
    liveSince_ = live ? std::optional(now) : std::nullopt;
    return true;
  }

  /// Empty while the watch is not live.
  std::optional<Silence> silence(const std::string& node) const {
    if (!liveSince_) return std::nullopt;
    const auto found = leases_.find(node);
    if (found == leases_.end()) return Silence{*liveSince_};
    const auto& renewedAt = found->second.renewedAt;
    const bool sawRenewal = renewedAt && renewedAt->steady >= liveSince_->steady;
    return Silence{sawRenewal ? *renewedAt : *liveSince_, sawRenewal, true};
  }

 private:
  struct Lease {
    std::string renewTime;
    std::optional<model::Moment> renewedAt;
  };

  std::unordered_map<std::string, Lease> leases_;
  std::optional<model::Moment> liveSince_;
};

}  // namespace draino::drain
