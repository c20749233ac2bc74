#include "state/workloads/deployments.hpp"

#include <algorithm>

namespace draino::drain {
namespace {

std::vector<PodPtr>& listOf(Deployments::Entry& entry, const model::Pod& pod) {
  return model::isDetached(pod) ? entry.detached : entry.attached;
}

}  // namespace

std::string deploymentKey(const model::Pod& pod) {
  const std::string_view name = model::deploymentOf(pod);
  return name.empty() ? std::string() : pod.ns() + '/' + std::string(name);
}

void Deployments::changed(const std::string& key) {
  changes_.note(Topic::Kind::Deployment, key);
  const auto found = entries_.find(key);
  const Entry& entry = found->second;
  if (!entry.deployment && entry.attached.empty() && entry.detached.empty()) entries_.erase(found);
}

void Deployments::replace(std::vector<model::Deployment> deployments, model::Moment now) {
  std::set<std::string> gone;
  for (const auto& [key, entry] : entries_) {
    if (entry.deployment) gone.insert(key);
  }
  for (model::Deployment& deployment : deployments) {
    gone.erase(deployment.ns + '/' + deployment.name);
    put(std::move(deployment), now);
  }
  for (const std::string& key : gone) {
    entries_.at(key).deployment.reset();
    changed(key);
  }
}

void Deployments::put(model::Deployment deployment, model::Moment now) {
  const std::string key = deployment.ns + '/' + deployment.name;
  std::optional<model::Deployment>& known = entries_[key].deployment;
  if (known == deployment) return;
  if (!known || !known->rollingOut) entries_[key].rollingSince = now.steady;
  known = std::move(deployment);
  changed(key);
}

void Deployments::remove(const model::Deployment& deployment) {
  const std::string key = deployment.ns + '/' + deployment.name;
  entries_[key].deployment.reset();
  changed(key);
}

void Deployments::replace(const std::vector<model::Service>& services) {
  hashOfService_.clear();
  selectedHashes_.clear();
  changes_.note(Topic::Kind::Services);
  for (const model::Service& service : services) put(service);
}

void Deployments::put(const model::Service& service) {
  const std::string key = service.ns + '/' + service.name;
  const auto known = hashOfService_.extract(key);
  if (known) selectedHashes_.erase(selectedHashes_.find(known.mapped()));
  if (!service.hash.empty()) selectedHashes_.insert(hashOfService_[key] = service.ns + '/' + service.hash);
  if (known || !service.hash.empty()) changes_.note(Topic::Kind::Services, service.ns);
}

void Deployments::setAccess(SurgeKind kind, Access access) {
  if (std::exchange(access_.at(static_cast<std::size_t>(kind)), access) != access) changes_.note(Topic::Kind::Services);
}

void Deployments::exchange(const model::Pod* before, const PodPtr& after, model::Moment now) {
  if (before != nullptr && model::isDetached(*before)) {
    detachedIn_.erase(detachedIn_.find(before->ns()));
    changes_.note(Topic::Kind::Quotas, before->ns());
  }
  if (after && model::isDetached(*after)) {
    detachedIn_.insert(after->ns());
    changes_.note(Topic::Kind::Quotas, after->ns());
    detachedSince_.try_emplace(after->uid, now.recall(after->shape->detachment->since));
  } else if (before != nullptr && before->shape->detachment) {
    detachedSince_.erase(before->uid);
  }
  if (const std::string key = before == nullptr ? "" : deploymentKey(*before); !key.empty()) {
    std::vector<PodPtr>& pods = listOf(entries_.at(key), *before);
    pods.erase(std::ranges::lower_bound(pods, before->uid, {}, &model::Pod::uid));
    changed(key);
  }
  if (const std::string key = after ? deploymentKey(*after) : ""; !key.empty()) {
    std::vector<PodPtr>& pods = listOf(entries_[key], *after);
    pods.insert(std::ranges::lower_bound(pods, after->uid, {}, &model::Pod::uid), after);
    changed(key);
  }
}

const Deployments::Entry& Deployments::of(const std::string& key) const {
  static const Entry none;
  const auto found = entries_.find(key);
  return found == entries_.end() ? none : found->second;
}

bool Deployments::anyServiceSelects(const std::string& ns, const std::string& hash) const {
  return selectedHashes_.contains(ns + '/' + hash);
}

}  // namespace draino::drain
