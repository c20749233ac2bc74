#include "caches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/capacity/needs.hpp"
#include "draino/kube/stand_in.hpp"
#include "draino/kube/supporting.hpp"

namespace draino::controller {
namespace {

std::string heartbeatResource() {
  return std::string(kube::kindOf<model::Heartbeat>().resource.plural);
}

}  // namespace

template <class T>
kube::Sink<T> Caches::engineSink() {
  return {.replace = [this](std::vector<T> all) { context_.tell().replace(std::move(all)); },
          .put = [this](T object) { context_.tell().put(std::move(object)); },
          .remove = [this](const T& object) { context_.tell().remove(object); }};
}

template <class T, class Replace>
kube::Sink<T> Caches::sharingLists(kube::Sink<T> sink, Replace replace) {
  const auto listed = std::make_shared<std::vector<std::shared_ptr<const T>>>();
  sink.page = [this, listed](std::vector<T> page, bool first) {
    if (first) listed->clear();
    for (T& object : page) listed->push_back(context_.engine.share(std::move(object)));
  };
  sink.replace = [listed, replace](const std::vector<T>& /*none*/) {
    // The room for the next list takes no memory until it is written to, and spares it a copy at each doubling.
    std::vector<std::shared_ptr<const T>> all;
    all.reserve(listed->size() + listed->size() / 8);
    all.swap(*listed);
    replace(all);
  };
  return sink;
}

template <class T>
void Caches::watch(const kube::Kind<T>& kind, kube::InformerOptions options, kube::Sink<T> sink,
                   const std::string& suffix) {
  const std::string resource = std::string(kind.resource.plural) + suffix;
  Cache& cache = caches_[resource];
  cache.staleSince = context_.now();
  sink.live = [this, &cache, resource, also = std::move(sink.live)](bool live) {
    cache.staleSince = live ? std::nullopt : std::optional(cache.informer->confirmedAt());
    if (live) context_.faults.clear(resource);
    if (also) {
      also(live);
    } else {
      cache.holdsUp = !live;
    }
    context_.tell();
  };
  sink.failed = [this, resource, also = std::move(sink.failed)](const std::string& message) {
    context_.faults.report(resource, message);
    if (also) also(message);
  };
  sink.unreadable = [this, resource](const std::string& message) {
    context_.faults.report("unreadable " + resource, "an object cannot be read, and is left alone: " + message);
  };
  options.seed = seed_;
  cache.informer = std::make_unique<kube::Informer<T>>(context_.client, std::move(options), std::move(sink), kind);
}

// Only surges wait for these kinds, and little else is off if the role may not read them.
template <class T>
void Caches::watchForSurges(drain::SurgeKind kind) {
  const kube::Kind<T> api = kube::kindOf<T>();
  kube::Sink<T> sink = engineSink<T>();
  sink.live = [this, kind](bool live) {
    context_.tell().setAccess(kind, live ? drain::Access::Current : drain::Access::Stale);
  };
  sink.forbidden = [this, kind] { context_.tell().setAccess(kind, drain::Access::Forbidden); };
  caches_[std::string(api.resource.plural)].holdsUp = false;
  watch(api, {}, std::move(sink));
}

Caches::Caches(const Context& context, Tenants& tenants, NodeConditions& conditions, const RepairCalls& repairs,
               std::uint64_t seed)
    : context_(context), seed_(seed) {
  watchNamespaces(repairs.leases());
  if (!context.settings.configName.empty()) {
    watch<model::ConfigMap>(kube::withStandIns<model::ConfigMap>(), {.scope = {.name = context.settings.configName}},
                            {.replace = [&tenants](auto all) { tenants.replace(std::move(all)); },
                             .put = [&tenants](auto configMap) { tenants.put(std::move(configMap)); },
                             .remove = [&tenants](const auto& configMap) { tenants.remove(configMap.ns); }});
  }
  watchNodes(conditions);
  watchPods();
  watch(kube::kindOf<model::Pdb>(), {}, engineSink<model::Pdb>());
  for (const model::SupportingApi& api : model::supportingApis) {
    // An action waits for volumes to detach, and by then their pods are gone.
    if (api.kind == model::SupportingKind::VolumeAttachment) {
      watchSupporting(api, 0);
    } else {
      unneeded_.push_back(api.kind);
      context_.tell().markUnavailable(api.kind);
    }
  }
  for (const model::WorkloadKind kind : model::kWorkloadKinds) watchWorkloads(kind);
  watchForSurges<model::Deployment>(drain::SurgeKind::Deployments);
  if (context.settings.allowPodPatch) {
    watchForSurges<model::Service>(drain::SurgeKind::Services);
    watchForSurges<model::Quota>(drain::SurgeKind::Quotas);
  }
  for (const auto& [kind, api] : repairs.apis()) watchRemediations(kind, api);
}

void Caches::watchNamespaces(const kube::MaintenanceLeaseApi& leases) {
  const std::string& ofLeases = context_.settings.maintenanceLeaseNamespace;
  kube::Sink<model::Namespace> sink;
  sink.replace = [this, &leases, &ofLeases](const std::vector<model::Namespace>& all) {
    context_.tell().replace(all);
    watchMaintenanceLeases(leases, std::ranges::count(all, ofLeases, &model::Namespace::name) > 0);
  };
  sink.put = [this, &leases, &ofLeases](const model::Namespace& ns) {
    context_.tell().put(ns);
    if (ns.name == ofLeases) watchMaintenanceLeases(leases, true);
  };
  sink.remove = [this, &leases, &ofLeases](const model::Namespace& ns) {
    context_.tell().remove(ns);
    if (ns.name == ofLeases) watchMaintenanceLeases(leases, false);
  };
  watch(kube::withStandIns<model::Namespace>(), {}, std::move(sink));
}

// medik8s makes the namespace, so without one there is nobody to share nodes with. Only actions wait for this watch.
void Caches::watchMaintenanceLeases(const kube::MaintenanceLeaseApi& api, bool hasNamespace) {
  using drain::Access;
  const std::string& ns = context_.settings.maintenanceLeaseNamespace;
  if (ns.empty() || context_.settings.actions.empty()) return;
  if (std::exchange(hasLeaseNamespace_, hasNamespace) == hasNamespace) return;
  const std::string suffix = '/' + ns;
  const std::string resource = std::string(api.kind().resource.plural) + suffix;
  context_.tell().setMaintenanceLeaseAccess(hasNamespace ? Access::Stale : Access::Forbidden);
  if (!hasNamespace) {
    caches_.erase(resource);
    return context_.telemetry.log(Level::Info, "actions take no maintenance Lease while its namespace is missing",
                                  {{"namespace", ns}});
  }
  caches_[resource].holdsUp = false;
  kube::Sink<model::MaintenanceLease> sink = engineSink<model::MaintenanceLease>();
  sink.live = [this](bool live) { context_.tell().setMaintenanceLeaseAccess(live ? Access::Current : Access::Stale); };
  sink.forbidden = [this, ns] {
    context_.tell().setMaintenanceLeaseAccess(Access::Forbidden);
    context_.faults.report(
        "maintenance leases",
        "actions neither take nor wait for a maintenance Lease, as the service's role may not list and watch them",
        {{"namespace", ns}});
  };
  watch(api.kind(), {}, std::move(sink), suffix);
}

// Only turns that have yet to settle wait for these kinds.
void Caches::watchWorkloads(model::WorkloadKind kind) {
  using drain::Access;
  const kube::Kind<model::WorkloadSize> api = kube::workloadKind(kind);
  Cache& cache = caches_[std::string(api.resource.plural)];
  cache.holdsUp = false;
  kube::Sink<model::WorkloadSize> sink;
  // Most ReplicaSets are old ones, which want no pod.
  const auto listed = std::make_shared<std::vector<model::WorkloadSize>>();
  sink.page = [listed](std::vector<model::WorkloadSize> page, bool first) {
    if (first) listed->clear();
    std::ranges::copy_if(page, std::back_inserter(*listed), [](const auto& size) { return size.wanted > 0; });
  };
  sink.replace = [this, kind, listed](const auto& /*none*/) {
    context_.tell().replace(kind, std::exchange(*listed, {}));
  };
  sink.put = [this](const model::WorkloadSize& size) { context_.tell().put(size); };
  sink.remove = [this](const model::WorkloadSize& size) { context_.tell().remove(size); };
  sink.live = [this, kind](bool live) { context_.tell().setAccess(kind, live ? Access::Current : Access::Stale); };
  sink.forbidden = [this, kind] { context_.tell().setAccess(kind, Access::Forbidden); };
  watch(api, {}, std::move(sink));
}

// Only the actions that make this kind wait for it, or are off without it.
void Caches::watchRemediations(const std::string& kind, const kube::RemediationApi& api) {
  using drain::Access;
  const kube::Resource resource = api.kind().resource;
  const std::string suffix =
      fmt::format(".{}/{}", resource.apiVersion.substr(0, resource.apiVersion.find('/')), resource.onlyNamespace);
  Cache& cache = caches_[std::string(resource.plural) + suffix];
  cache.holdsUp = false;
  context_.tell().setAccess(kind, Access::Stale);
  const auto ofKind = [kind](model::Remediation remediation) {
    remediation.kind = kind;
    return remediation;
  };
  const auto setLive = [this, kind, &cache](bool live) {
    context_.tell().setAccess(kind, !cache.informer->served() ? Access::Forbidden
                                    : live                    ? Access::Current
                                                              : Access::Stale);
  };
  kube::Sink<model::Remediation> sink{.live = setLive};
  sink.replace = [this, kind, ofKind, setLive, &cache](std::vector<model::Remediation> all) {
    std::ranges::transform(all, all.begin(), ofKind);
    context_.tell().replace(kind, std::move(all));
    // A kind that was not served counts as live, so nothing else tells that it has come.
    if (!cache.staleSince) setLive(true);
  };
  sink.put = [this, ofKind](const model::Remediation& each) { context_.tell().put(ofKind(each)); };
  sink.remove = [this, ofKind](const model::Remediation& each) { context_.tell().remove(ofKind(each)); };
  sink.forbidden = [this, kind] { context_.tell().setAccess(kind, Access::Forbidden); };
  sink.notServed = [this, version = resource.apiVersion] { logUnserved(version); };
  watch(api.kind(), {}, std::move(sink), suffix);
}

void Caches::watchNodes(NodeConditions& conditions) {
  kube::Sink<model::Node> sink;
  const auto replace = [this, &conditions](const std::vector<capacity::NodePtr>& nodes) {
    conditions.replace(nodes);
    context_.tell().replace(nodes);
  };
  sink.put = [this, &conditions](model::Node node) {
    conditions.put(node);
    context_.tell().put(std::move(node));
  };
  sink.remove = [this, &conditions](const model::Node& node) {
    conditions.remove(node.name);
    context_.tell().remove(node);
  };
  watch(kube::withStandIns<model::Node>(), {}, sharingLists(std::move(sink), replace));
}

void Caches::watchPods() {
  const auto replace = [this](const std::vector<capacity::PodPtr>& pods) { context_.tell().replace(pods); };
  kube::Sink<model::Pod> sink = sharingLists(engineSink<model::Pod>(), replace);
  sink.page = [this, gather = std::move(sink.page)](std::vector<model::Pod> page, bool first) {
    for (const model::Pod& pod : page) watchKindsNeededBy(pod);
    gather(std::move(page), first);
  };
  sink.put = [this](model::Pod pod) {
    watchKindsNeededBy(pod);
    context_.tell().put(std::move(pod));
  };
  watch(kube::kindOf<model::Pod>(), {.firstList = kube::ListFrom::CacheIfLong}, std::move(sink));
}

// Each watch costs the API server a connection and a list. Nothing is decided until a new one has its list.
void Caches::watchKindsNeededBy(const model::Pod& pod) {
  const auto isNeeded = [&](model::SupportingKind kind) { return capacity::needs(*pod.shape, kind); };
  for (const model::SupportingKind kind : unneeded_) {
    if (isNeeded(kind)) watchSupporting(model::apiOf(kind), 0);
  }
  std::erase_if(unneeded_, isNeeded);
}

// These kinds bear only on where pods fit. While one cannot be read, the fit of the pods that depend on it is unknown,
// and all else goes on.
void Caches::watchSupporting(const model::SupportingApi& api, std::size_t attempt) {
  const model::SupportingKind kind = api.kind;
  Cache& cache = caches_[std::string(api.resource)];
  cache.holdsUp = true;
  const auto disregard = [this, &cache, kind] {
    // Each time, since a list that failed has left its first pages.
    cache.disregarded = true;
    context_.tell().markUnavailable(kind);
  };
  kube::Sink<model::Supporting> sink;
  // A page at a time, so that a relist holds no second copy.
  const auto listed = std::make_shared<std::vector<std::string>>();
  sink.page = [this, listed](std::vector<model::Supporting> page, bool first) {
    if (first) listed->clear();
    for (model::Supporting& object : page) {
      listed->push_back(model::supportingKey(object.ns, object.name));
      context_.tell().put(std::move(object));
    }
  };
  sink.replace = [this, &cache, kind, disregard, listed](const std::vector<model::Supporting>& /*none*/) {
    if (!cache.informer->served()) return disregard();
    cache.disregarded = false;
    context_.tell().keepOnly(kind, std::exchange(*listed, {}));
  };
  sink.put = [this](model::Supporting object) { context_.tell().put(std::move(object)); };
  sink.remove = [this](const model::Supporting& object) { context_.tell().remove(object); };
  sink.live = [this, &cache](bool live) {
    cache.holdsUp = !live;
    if (!live || !cache.disregarded) return;
    // The watch went on where it had stopped, but only a list makes the kind count again.
    if (cache.informer->served()) context_.loop.post(lifetime_.guard([&cache] { cache.informer->resync(); }));
  };
  sink.failed = [this, &cache, disregard](const std::string& /*message*/) {
    disregard();
    cache.holdsUp = false;
    context_.tell();
  };
  sink.notServed = [this, &api, attempt] {
    if (!api.isOptional()) return logUnserved(api.apiVersion);
    // Each version is tried in turn, and then the newest is waited for.
    if (attempt == api.versions()) return;
    context_.loop.post(lifetime_.guard([this, &api, attempt] { watchSupporting(api, attempt + 1); }));
  };
  watch(kube::supportingKind(kind, attempt % api.versions()), {}, std::move(sink));
}

void Caches::logUnserved(std::string_view api) {
  if (!unserved_.insert(api).second) return;
  context_.telemetry.log(Level::Info, "the cluster does not serve this API; going on without it",
                         {{"api", std::string(api)}});
}

void Caches::watchHeartbeats(bool wanted) {
  const std::string resource = heartbeatResource();
  if (wanted == caches_.contains(resource)) return;
  if (!wanted) {
    caches_.erase(resource);
    return setHeartbeatsLive(false);
  }
  // Without this watch the engine times no silence, so nothing else need wait for it.
  Cache& cache = caches_[resource];
  cache.holdsUp = false;
  kube::Sink<model::Heartbeat> sink;
  sink.replace = [this, &cache](const std::vector<model::Heartbeat>& all) {
    cache.holdsUp = false;
    cache.staleSince.reset();
    if (!heartbeatsLive_) return context_.tell().replace(all);
    // Silence is being timed, so a Lease that the watch has not brought must count as written just now.
    drain::Engine& engine = context_.tell();
    for (const model::Heartbeat& heartbeat : all) engine.put(heartbeat);
  };
  sink.put = [this](const model::Heartbeat& heartbeat) { context_.tell().put(heartbeat); };
  sink.remove = [this](const model::Heartbeat& heartbeat) { context_.tell().remove(heartbeat); };
  sink.live = [this, &cache](bool live) {
    cache.holdsUp = false;
    setHeartbeatsLive(live);
  };
  // Kubelets renew every 10 s, so one watch that brings nothing is cause for a list.
  watch(kube::withStandIns<model::Heartbeat>(), {.mostEmptyWatches = 1}, std::move(sink));
}

void Caches::setHeartbeatsLive(bool live) {
  heartbeatsLive_ = live;
  heartbeatReads_.forget();
  context_.tell().setHeartbeatsLive(live);
}

// A Lease that the list shows unchanged has been silent all along, so the timing of silences goes on.
void Caches::refreshHeartbeats() {
  Cache& cache = caches_.at(heartbeatResource());
  if (cache.staleSince) return;
  cache.staleSince = cache.informer->confirmedAt();
  cache.informer->refresh();
}

void Caches::resync() {
  for (auto& [resource, cache] : caches_) {
    if (resource == heartbeatResource() && heartbeatsLive_) {
      cache.holdsUp = true;
      cache.informer->refresh();
    } else {
      cache.informer->resync();
    }
  }
}

void Caches::resyncAfterPause() {
  for (auto& [resource, cache] : caches_) cache.informer->resync();
}

void Caches::ruleOutOldPods() {
  const Cache& pods = caches_.at(std::string(kube::kindOf<model::Pod>().resource.plural));
  if (pods.informer->mayPredateStart()) pods.informer->resync();
}

bool Caches::current() const {
  return std::ranges::none_of(caches_, [](const auto& entry) { return entry.second.holdsUp; });
}

std::map<std::string, model::Duration> Caches::staleFor() const {
  std::map<std::string, model::Duration> ages;
  const model::Instant now = context_.now();
  for (const auto& [resource, cache] : caches_) ages[resource] = now - cache.staleSince.value_or(now);
  return ages;
}

}  // namespace draino::controller
