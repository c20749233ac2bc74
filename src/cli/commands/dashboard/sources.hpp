// What the dashboard's documents are made from.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "cluster/status_reader.hpp"
#include "commands/dashboard/service_watch.hpp"
#include "output/display.hpp"

namespace draino::cli::dashboard {

struct Sources {
  const Invocation& call;
  Source& source;
  const StatusReading& reading;
  const ServiceWatch& service;

  /// Null with only a tenant's rights.
  const plan::Inputs* cluster() const { return reading.cluster(); }
  /// The one that the page is about. Empty for the whole cluster.
  std::string onlyNamespace() const { return cluster() != nullptr ? call.onlyNamespace() : source.currentNamespace(); }
  /// Set if a tenant's question would only wait in vain, and hold up every other document.
  std::optional<model::Error> whyNotToAsk() const {
    if (cluster() != nullptr || !service.silence()) return std::nullopt;
    return model::Error{"this takes an answer of the service: " + service.silence()->cause};
  }
};

inline yaml::Node timeOrNull(std::optional<model::WallTime> time) {
  return textOrNull(time ? model::formatTimestamp(*time) : "");
}

inline model::WallTime wallClock() {
  return std::chrono::floor<model::Duration>(std::chrono::system_clock::now());
}

}  // namespace draino::cli::dashboard
