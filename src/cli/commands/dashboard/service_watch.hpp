// Finds out whether the service is at work. A status that it wrote looks the same after it has frozen.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "cluster/status_reader.hpp"

namespace draino::cli::dashboard {

class ServiceWatch {
 public:
  /// An admin's reading has the Lease. A tenant asks the service now and then, which can take seconds.
  void look(const Invocation& call, Source& source, const StatusReading& reading);
  void addTo(status::View& view) const;

  const std::optional<status::Silence>& silence() const { return silence_; }

 private:
  using Clock = std::chrono::steady_clock;

  void lookAtLease(const Service& service, model::WallTime now);
  void ask(const Invocation& call, Source& source);

  std::optional<status::Silence> silence_;
  std::string pausedBy_;
  Clock::time_point askAgainAt_;
  std::optional<model::WallTime> renewTime_;
  /// When `renewTime_` was last seen to change.
  std::optional<Clock::time_point> renewedAt_;
};

}  // namespace draino::cli::dashboard
