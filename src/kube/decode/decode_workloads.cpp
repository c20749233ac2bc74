#include <algorithm>
#include <limits>

#include "decode/decode.hpp"
#include "decode/decode_scheduling.hpp"
#include "decode/object_fields.hpp"
#include "draino/model/names.hpp"
#include "draino/model/share.hpp"
#include "interning/intern_pod.hpp"

namespace draino::kube {
namespace {

int maxSurgeOf(const Json& strategy, int replicas) {
  const Json given = strategy["rollingUpdate"]["maxSurge"];
  const auto share = model::parseShare(given ? given.scalarText() : "25%");
  // Unlike a policy's share, this one may be above 100%.
  const auto pods = static_cast<std::size_t>(std::max(replicas, 1));
  return static_cast<int>(std::min<std::size_t>(share ? share->of(pods) : pods, std::numeric_limits<int>::max()));
}

/// A percentage is rounded down, as Kubernetes does here.
int maxUnavailableOf(const Json& strategy, int replicas) {
  const Json given = strategy["rollingUpdate"]["maxUnavailable"];
  const auto share = model::parseShare(given ? given.scalarText() : "25%");
  if (!share) return 0;
  const auto pods = static_cast<std::size_t>(std::max(replicas, 0));
  return static_cast<int>(std::min(share->percent ? pods * share->amount / 100 : share->amount, pods));
}

bool isPastProgressDeadline(const Json& status) {
  bool past = false;
  status["conditions"].forEach([&](const Json& each) { past |= each["reason"].view() == "ProgressDeadlineExceeded"; });
  return past;
}

model::Deployment decodeDeploymentTerms(const Json& object) {
  const Json spec = object["spec"];
  const Json status = object["status"];
  model::Deployment deployment{.replicas = spec["replicas"].int32(1),
                               .recreates = spec["strategy"]["type"].view() == "Recreate",
                               .minReady = spec["minReadySeconds"].seconds()};
  deployment.maxSurge = deployment.recreates ? 0 : maxSurgeOf(spec["strategy"], deployment.replicas);
  deployment.maxUnavailable = deployment.recreates ? 1 : maxUnavailableOf(spec["strategy"], deployment.replicas);
  const bool unseen = status["observedGeneration"].integer() < object["metadata"]["generation"].integer();
  const bool hasOldPods = status["replicas"].integer() > status["updatedReplicas"].integer();
  deployment.rollingOut = !spec["paused"].flag() && (unseen || (hasOldPods && !isPastProgressDeadline(status)));
  return deployment;
}

// No decoder here throws for anything but a missing name, so that no tenant's object can fail a list.

model::Deployment decodeDeployment(const Json& object) {
  auto terms = tryDecode([&] { return decodeDeploymentTerms(object); });
  model::Deployment deployment = terms ? std::move(*terms) : model::Deployment{.maxSurge = 0};
  const Json metadata = object["metadata"];
  deployment.ns = metadata["namespace"].text();
  deployment.name = metadata["name"].nonEmptyText();
  deployment.uid = metadata["uid"].text();
  return deployment;
}

model::Service decodeService(const Json& object) {
  constexpr std::size_t kLongestLabelValue = 63;
  const auto hash = tryDecode([&] {
    return textOrDigest(object["spec"]["selector"][model::names::kPodTemplateHash].view(), kLongestLabelValue);
  });
  const Json metadata = object["metadata"];
  return {metadata["namespace"].text(), metadata["name"].nonEmptyText(), hash ? *hash : ""};
}

model::Quota decodeQuotaTerms(const Json& object) {
  // A tenant may be able to write one. What is left out refuses no surge beforehand.
  constexpr std::size_t kMostEntries = 32;
  constexpr std::size_t kLongestName = 253;
  model::Quota quota;
  const Json status = object["status"];
  status["hard"].forEachMember([&](std::string_view resource, const Json& hard) {
    const bool countsObjects = resource.starts_with("count/") && resource != "count/pods";
    if (countsObjects || quota.left.size() == kMostEntries || resource.size() > kLongestName) return;
    const model::Quantity most = decodeQuantity(hard);
    const Json given = status["used"][resource];
    const model::Quantity used = given ? decodeQuantity(given) : model::Quantity();
    const bool isCpu = resource == "cpu" || resource.ends_with(".cpu");
    const auto amount = [&](model::Quantity each) {
      return std::max<std::int64_t>(isCpu ? each.milli : each.whole, 0);
    };
    quota.left.emplace_back(resource, amount(most) - amount(used));
  });
  const auto add = [&](model::Quota::Scope scope) {
    const auto isLong = [](const std::string& value) { return value.size() > kLongestName; };
    if (quota.scopes.size() == kMostEntries || scope.values.size() > kMostEntries ||
        std::ranges::any_of(scope.values, isLong))
      throw Malformed("its scopes are too large");
    quota.scopes.push_back(std::move(scope));
  };
  object["spec"]["scopes"].forEach([&](const Json& scope) { add({scope.text()}); });
  object["spec"]["scopeSelector"]["matchExpressions"].forEach([&](const Json& each) {
    add({each["scopeName"].text(), each["operator"].text(), each["values"].texts()});
  });
  return quota;
}

model::Quota decodeQuota(const Json& object) {
  auto terms = tryDecode([&] { return decodeQuotaTerms(object); });
  model::Quota quota = terms ? std::move(*terms) : model::Quota();
  quota.ns = object["metadata"]["namespace"].text();
  quota.name = object["metadata"]["name"].nonEmptyText();
  return quota;
}

template <model::WorkloadKind kKind>
model::WorkloadSize decodeWorkloadSize(const Json& object) {
  const Json metadata = object["metadata"];
  model::WorkloadSize size{kKind, metadata["namespace"].text(), metadata["name"].nonEmptyText()};
  // One that cannot be read wants no pod, and is judged by those that it has.
  const auto wanted = tryDecode([&] {
    const std::string_view hash = metadata["labels"][model::names::kPodTemplateHash].view();
    if (kKind == model::WorkloadKind::ReplicaSet && !hash.empty() && size.name.ends_with('-' + std::string(hash)))
      size.deployment = size.name.substr(0, size.name.size() - hash.size() - 1);
    return kKind == model::WorkloadKind::DaemonSet ? object["status"]["desiredNumberScheduled"].int32()
                                                   : object["spec"]["replicas"].int32(1);
  });
  size.wanted = wanted ? *wanted : 0;
  return size;
}

}  // namespace

Kind<model::WorkloadSize> workloadKind(model::WorkloadKind kind) {
  using enum model::WorkloadKind;
  const auto served = [kind](std::string_view name, std::string_view plural) {
    return Resource{.apiVersion = "apps/v1", .kind = name, .plural = plural, .fields = workloadFields(kind)};
  };
  if (kind == ReplicaSet) return {served("ReplicaSet", "replicasets"), decodeWorkloadSize<ReplicaSet>};
  if (kind == StatefulSet) return {served("StatefulSet", "statefulsets"), decodeWorkloadSize<StatefulSet>};
  return {served("DaemonSet", "daemonsets"), decodeWorkloadSize<DaemonSet>};
}

template <>
Kind<model::Deployment> kindOf() {
  return {{.apiVersion = "apps/v1", .kind = "Deployment", .plural = "deployments", .pageSize = 250}, decodeDeployment};
}

template <>
Kind<model::Service> kindOf() {
  return {{.apiVersion = "v1", .kind = "Service", .plural = "services"}, decodeService};
}

template <>
Kind<model::Quota> kindOf() {
  return {{.apiVersion = "v1", .kind = "ResourceQuota", .plural = "resourcequotas"}, decodeQuota};
}

}  // namespace draino::kube
