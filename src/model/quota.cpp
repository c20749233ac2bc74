#include "draino/model/quota.hpp"

#include <algorithm>

namespace draino::model {
namespace {

bool isInScope(const Quota::Scope& scope, const PodShape& pod) {
  const bool bestEffort = pod.requests.cpu == 0 && pod.requests.memory == 0;
  if (scope.name == "BestEffort") return bestEffort;
  if (scope.name == "NotBestEffort") return !bestEffort;
  // A Deployment's pod cannot have activeDeadlineSeconds.
  if (scope.name != "PriorityClass") return scope.name == "NotTerminating";
  const bool listed = std::ranges::count(scope.values, pod.priorityClass) > 0;
  if (scope.op == "In" || scope.op == "NotIn") return listed == (scope.op == "In");
  return pod.priorityClass.empty() != (scope.op == "Exists");
}

std::int64_t amountTaken(const PodShape& pod, std::string_view resource) {
  constexpr std::string_view kRequests = "requests.";
  if (resource == "pods" || resource == "count/pods") return 1;
  if (resource == "limits.cpu") return pod.cpuLimit;
  if (resource == "limits.memory") return pod.memoryLimit;
  return pod.requests.get(resource.starts_with(kRequests) ? resource.substr(kRequests.size()) : resource);
}

}  // namespace

std::optional<std::string> Quota::lackFor(const PodShape& pod, int copies) const {
  if (!std::ranges::all_of(scopes, [&](const Scope& scope) { return isInScope(scope, pod); })) return std::nullopt;
  for (const auto& [resource, amount] : left) {
    if (amountTaken(pod, resource) > std::max<std::int64_t>(amount, 0) / copies) return resource;
  }
  return std::nullopt;
}

}  // namespace draino::model
