// The service's log.
#pragma once

#include <memory>
#include <string_view>

#include "draino/controller/telemetry.hpp"

namespace spdlog {
class logger;
}

namespace draino::service {

/// One JSON object a line, on standard error. Safe from any thread, and never waits for the reader: lines that
/// find no room are dropped, and counted in a later one.
class JsonLog {
 public:
  explicit JsonLog(bool debug);

  bool wants(controller::Level level) const;
  void write(controller::Level level, std::string_view message, const controller::Fields& fields = {});

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace draino::service
