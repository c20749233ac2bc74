#include "state/workloads/workload_health.hpp"

#include <algorithm>
#include <utility>

namespace draino::drain {
namespace {

/// In the order of WorkloadKind.
constexpr auto kWorkloadKindNames = std::to_array<std::string_view>({"ReplicaSet", "StatefulSet", "DaemonSet"});

std::size_t hashOfKey(std::string_view key) {
  return std::hash<std::string_view>()(key);
}

/// An owner reference can hold any text, and a key must come back from JSON as it went in.
std::string keyPart(std::string_view text) {
  const bool plain =
      text.size() <= 100 && std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~' && c != '/'; });
  return plain ? std::string(text) : std::to_string(hashOfKey(text));
}

bool countsAsLive(const model::Pod* pod) {
  return pod != nullptr && !pod->deleteBy && !pod->finished();
}

}  // namespace

std::string keyOfWorkload(const std::string& ns, std::string_view kind, std::string_view name) {
  return ns + '/' + keyPart(kind) + '/' + keyPart(name);
}

std::string workloadKey(const model::Pod& pod) {
  const std::string_view deployment = model::deploymentOf(pod);
  if ((pod.shape->controllerKind.empty() && deployment.empty()) || pod.shape->mirror) return {};
  return deployment.empty() ? keyOfWorkload(pod.ns(), pod.shape->controllerKind, pod.shape->controllerName)
                            : keyOfWorkload(pod.ns(), "Deployment", deployment);
}

void WorkloadHealth::exchange(const model::Pod* before, const model::Pod* after) {
  if (countsAsLive(before) && countsAsLive(after) && before->ready == after->ready &&
      before->createdAt == after->createdAt && workloadKey(*before) == workloadKey(*after)) {
    return;
  }
  if (countsAsLive(after)) count(workloadKey(*after), *after, 1);
  if (countsAsLive(before)) count(workloadKey(*before), *before, -1);
}

void WorkloadHealth::count(const std::string& key, const model::Pod& pod, int delta) {
  if (key.empty()) return;
  OfNamespace& ofNamespace = namespaces_[pod.ns()];
  const std::pair entry{hashOfKey(key), pod.createdAt};
  if (!pod.ready && delta > 0) ofNamespace.unready.insert(entry);
  if (!pod.ready && delta < 0) ofNamespace.unready.erase(ofNamespace.unready.find(entry));
  add(ofNamespace, entry.first, {.ready = pod.ready ? delta : 0, .live = delta});
  forgetIfEmpty(pod.ns());
}

void WorkloadHealth::add(OfNamespace& ofNamespace, Hash workload, WorkloadCounts delta) {
  WorkloadCounts& counts = ofNamespace.counts[workload];
  counts = {counts.ready + delta.ready, counts.live + delta.live, counts.wanted + delta.wanted};
  if (counts.live == 0 && counts.wanted == 0) ofNamespace.counts.erase(workload);
  if (auto read = awaited_.extract(workload)) changes_.note(Topic::Kind::Workload, std::move(read.mapped()));
}

void WorkloadHealth::forgetIfEmpty(const std::string& ns) {
  if (namespaces_.at(ns).counts.empty()) namespaces_.erase(ns);
}

void WorkloadHealth::replace(model::WorkloadKind kind, const std::vector<model::WorkloadSize>& sizes) {
  for (auto& [ns, ofNamespace] : namespaces_) {
    std::erase_if(ofNamespace.sizes, [&, &known = ofNamespace](const auto& entry) {
      if (entry.second.kind == kind) add(known, entry.second.workload, {.wanted = -entry.second.wanted});
      return entry.second.kind == kind;
    });
  }
  std::erase_if(namespaces_, [](const auto& entry) { return entry.second.counts.empty(); });
  for (const model::WorkloadSize& size : sizes) put(size);
}

void WorkloadHealth::put(const model::WorkloadSize& size) {
  const std::string_view kind = kWorkloadKindNames.at(static_cast<std::size_t>(size.kind));
  const Hash object = hashOfKey(keyOfWorkload(size.ns, kind, size.name));
  const Size fresh{size.deployment.empty() ? object : hashOfKey(keyOfWorkload(size.ns, "Deployment", size.deployment)),
                   std::max(size.wanted, 0), size.kind};
  OfNamespace& ofNamespace = namespaces_[size.ns];
  const Size known = std::exchange(ofNamespace.sizes[object], fresh);
  if (known.wanted != fresh.wanted || known.workload != fresh.workload) {
    add(ofNamespace, known.workload, {.wanted = -known.wanted});
    add(ofNamespace, fresh.workload, {.wanted = fresh.wanted});
  }
  if (fresh.wanted == 0) ofNamespace.sizes.erase(object);
  forgetIfEmpty(size.ns);
}

void WorkloadHealth::setAccess(model::WorkloadKind kind, Access access) {
  if (std::exchange(access_.at(static_cast<std::size_t>(kind)), access) != access) changes_.note(Topic::Kind::Workload);
}

const WorkloadHealth::OfNamespace* WorkloadHealth::namespaceOf(const std::string& key) const {
  const auto found = namespaces_.find(key.substr(0, key.find('/')));
  return found == namespaces_.end() ? nullptr : &found->second;
}

WorkloadCounts WorkloadHealth::of(const std::string& key) const {
  const Hash hash = hashOfKey(key);
  awaited_.try_emplace(hash, key);
  const OfNamespace* ofNamespace = namespaceOf(key);
  return ofNamespace != nullptr && ofNamespace->counts.contains(hash) ? ofNamespace->counts.at(hash) : WorkloadCounts();
}

Access WorkloadHealth::accessTo(const std::string& key) const {
  const std::string_view rest = std::string_view(key).substr(key.find('/') + 1);
  const std::string_view kind = rest.substr(0, rest.find('/'));
  const auto* found = std::ranges::find(kWorkloadKindNames, kind == "Deployment" ? "ReplicaSet" : kind);
  if (found == kWorkloadKindNames.end()) return Access::Forbidden;
  return access_.at(static_cast<std::size_t>(found - kWorkloadKindNames.begin()));
}

bool WorkloadHealth::hasUnreadyPod(const std::string& key, model::WallTime from, model::WallTime until) const {
  const OfNamespace* ofNamespace = namespaceOf(key);
  if (ofNamespace == nullptr) return false;
  const auto first = ofNamespace->unready.lower_bound({hashOfKey(key), from});
  return first != ofNamespace->unready.end() && *first <= std::pair(hashOfKey(key), until);
}

}  // namespace draino::drain
