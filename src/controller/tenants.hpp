#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "context.hpp"
#include "draino/drain/tenant.hpp"
#include "draino/drain/timed_queue.hpp"
#include "rival.hpp"

namespace draino::controller {

/// Turns ConfigMaps into the engine's policies, and keeps each one's status up to date.
class Tenants {
 public:
  explicit Tenants(const Context& context) : context_(context) {}

  void replace(std::vector<model::ConfigMap> configMaps);
  void put(model::ConfigMap configMap);
  void remove(const std::string& ns);

  /// Only the leader knows of an accepted text before the annotation shows it.
  void setLeading(bool leading);
  /// Reads the edits that had to wait.
  void readDue();
  void reportsChanged(const std::set<std::string>& namespaces);
  void writeDue();
  std::optional<model::Instant> nextRead() const { return reads_.nextDue(); }
  std::optional<model::Instant> nextWrite() const { return writes_.nextDue(); }

  /// By namespace, whether the present text is accepted.
  std::map<std::string, bool> verdicts() const;

 private:
  struct Tenant {
    model::ConfigMap configMap;
    /// Its policies have moved to the engine.
    drain::TenantConfig config;
    bool unread = false;
    bool everRead = false;
    /// This process accepted `config.acceptedText` in its present term as leader.
    bool acceptedAsLeader = false;
    model::Instant nextRead;
    std::shared_ptr<Rival> rival;
    bool writing = false;
    int failedWrites = 0;
    model::Instant nextWrite;
    /// The version that the last successful write was based on. While the cache still has it, the write is not in it.
    std::string writtenOver;

    bool foreign() const { return rival && rival->live(); }
  };

  void scheduleRead(Tenant& tenant);
  void read(Tenant& tenant);
  std::optional<kube::Installation> rivalOf(const model::ConfigMap& configMap) const;
  std::shared_ptr<Rival> track(const kube::Installation& installation);
  void write(Tenant& tenant);
  void written(const std::string& ns, const std::string& uid, const std::string& basis, const model::Outcome& outcome);

  const Context& context_;
  std::map<std::string, Tenant> tenants_;
  /// The `nextRead` of ConfigMaps that were just deleted, so that making one anew is no quicker than editing it.
  std::map<std::string, model::Instant> resting_;
  drain::TimedQueue reads_;
  drain::TimedQueue writes_;
  bool leading_ = false;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
