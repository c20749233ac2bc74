// The informers that feed the engine.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "context.hpp"
#include "draino/kube/informer.hpp"
#include "heartbeat_reads.hpp"
#include "node_conditions.hpp"
#include "repair_calls.hpp"
#include "tenants.hpp"

namespace draino::controller {

/// One informer for each kind, shared by all tenants, and whether what they hold can be acted on.
class Caches {
 public:
  Caches(const Context& context, Tenants& tenants, NodeConditions& conditions, const RepairCalls& repairs,
         std::uint64_t seed);

  /// Lists everything afresh, so that all that an earlier leader wrote is seen.
  void resync();
  /// Likewise, and times every silence anew: for a process that was not listening.
  void resyncAfterPause();
  /// Must come before any write that the engine decides. If the pods may be older than this process, they are listed
  /// afresh, and nothing is current until then.
  void ruleOutOldPods();
  /// Runs the watch of the nodes' Leases only while some policy needs it.
  void watchHeartbeats(bool wanted);
  void readHeartbeats(const std::vector<std::string>& nodes) { heartbeatReads_.ask(nodes); }

  bool current() const;
  std::map<std::string, model::Duration> staleFor() const;

 private:
  struct Cache {
    std::unique_ptr<kube::Reflector> informer;
    std::optional<model::Instant> staleSince;
    /// Nothing is decided while this is set.
    bool holdsUp = true;
    /// The engine has been told to disregard the kind until the next list.
    bool disregarded = false;
  };

  template <class T>
  kube::Sink<T> engineSink();
  /// Makes the sink gather each list in objects that are shared with the engine, and hand the whole to `replace`.
  template <class T, class Replace>
  kube::Sink<T> sharingLists(kube::Sink<T> sink, Replace replace);
  /// Completes the sink with the bookkeeping of liveness, and starts the informer. The cache is known by the kind's
  /// resource, with `suffix`.
  template <class T>
  void watch(const kube::Kind<T>& kind, kube::InformerOptions options, kube::Sink<T> sink,
             const std::string& suffix = {});
  template <class T>
  void watchForSurges(drain::SurgeKind kind);
  void watchNamespaces(const kube::MaintenanceLeaseApi& leases);
  void watchMaintenanceLeases(const kube::MaintenanceLeaseApi& api, bool hasNamespace);
  void watchWorkloads(model::WorkloadKind kind);
  void watchNodes(NodeConditions& conditions);
  void watchPods();
  void watchKindsNeededBy(const model::Pod& pod);
  void watchRemediations(const std::string& kind, const kube::RemediationApi& api);
  void watchSupporting(const model::SupportingApi& api, std::size_t attempt);
  void logUnserved(std::string_view api);
  void setHeartbeatsLive(bool live);
  void refreshHeartbeats();

  const Context& context_;
  std::uint64_t seed_;
  std::map<std::string, Cache> caches_;
  /// The kinds that are not watched, since no pod has needed them yet.
  std::vector<model::SupportingKind> unneeded_;
  /// The API versions that the log has called not served.
  std::set<std::string_view> unserved_;
  HeartbeatReads heartbeatReads_{context_, [this] { refreshHeartbeats(); }};
  bool heartbeatsLive_ = false;
  /// Empty until the namespaces are listed.
  std::optional<bool> hasLeaseNamespace_;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
