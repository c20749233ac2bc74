// The agent's log: one JSON object a line, on standard error, as the service's.
#pragma once

#include <chrono>
#include <cstdio>
#include <string_view>

#include "draino/kube/json_writer.hpp"
#include "draino/model/time.hpp"

namespace draino::agent {

/// Safe from any thread.
inline void log(std::string_view level, std::string_view message) {
  const auto now = std::chrono::floor<model::Duration>(std::chrono::system_clock::now());
  kube::JsonWriter json;
  json.beginObject().field("time", model::formatPreciseTimestamp(now)).field("level", level).field("msg", message);
  std::fputs((json.endObject().take() + '\n').c_str(), stderr);
}

}  // namespace draino::agent
