#pragma once

#include <map>
#include <string>

#include "draino/drain/engine.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// What the engine did to one node.
struct Deeds {
  bool cordoned = false;
  bool uncordoned = false;
  bool startedDrain = false;
  bool released = false;
};

/// Drives an engine as the service does, but its patches apply only on paper and its evictions are never sent.
class Rehearsal {
 public:
  Rehearsal(const Scene& scene, const Suppositions& suppositions);

  const drain::Engine& engine() const { return engine_; }
  const std::map<std::string, TenantForecast>& tenants() const { return tenants_; }
  /// As they stand on paper, by name.
  const std::map<std::string, model::Node>& nodes() const { return nodes_; }
  Deeds deedsOn(const std::string& node) const;
  std::chrono::seconds gracePeriodOf(const model::Pod& evicted) const { return gracePeriods_.at(evicted.uid); }

 private:
  void feedObjects(const Scene& scene);
  void feedTenants(const Scene& scene, const Suppositions& suppositions);
  void runUntilStill(model::Instant now);
  void apply(const model::NodePatch& patch);

  drain::Engine engine_;
  std::map<std::string, TenantForecast> tenants_;
  std::map<std::string, model::Node> nodes_;
  std::map<std::string, Deeds> deeds_;
  std::map<std::string, std::chrono::seconds> gracePeriods_;
};

}  // namespace draino::plan
