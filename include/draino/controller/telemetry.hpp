// Where the controller sends its log lines, counts and changes of state.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "draino/drain/actions.hpp"
#include "draino/kube/client.hpp"

namespace draino::controller {

enum class Level : std::uint8_t { Debug, Info, Warning, Error };

/// Of a log line. Those with an empty value are left out.
using Fields = std::vector<std::pair<std::string_view, std::string>>;

/// Where the controller's logs and counts go. Every call is safe from any thread.
class Telemetry {
 public:
  virtual ~Telemetry() = default;

  virtual void log(Level level, std::string_view message, const Fields& fields) = 0;
  virtual void noticed(const drain::Notice& notice) = 0;
  /// Only on the leader.
  virtual void stateChanged(const drain::StateChange& change) = 0;
  virtual void requested(const kube::Observation& request) = 0;
  /// A namespace's ConfigMap has appeared, or has gone.
  virtual void tenantPresent(const std::string& ns, bool present) = 0;
};

}  // namespace draino::controller
