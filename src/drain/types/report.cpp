#include "draino/drain/report.hpp"

#include <fmt/format.h>

#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"

namespace draino::drain {
namespace {

constexpr std::size_t kMostNamedPods = 10;

}  // namespace

std::string_view toString(PodAction action) {
  return std::to_array<std::string_view>({"evict", "wait", "leave"}).at(static_cast<std::size_t>(action));
}

std::string_view tenantOf(std::string_view policyId) {
  const std::size_t slash = policyId.find('/');
  return policyId.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view NodeReport::stateName() const {
  if (state) return model::toString(*state);
  return reason.why == Why::Settling || reason.why == Why::TurnFailed ? "uncordoned" : "held";
}

std::string resumeCommand(std::string_view policyId) {
  const std::string_view ns = tenantOf(policyId);
  if (ns.empty())
    return policyId == "request" ? "drainoctl roll resume @request --platform" : "drainoctl roll resume --platform";
  // A tenant's status and a snapshot can hold any text where a name should be.
  const std::string_view name = policyId.substr(ns.size() + 1);
  const bool plain = model::isDnsLabel(ns) && (name == "@request" || !model::checkLabelValue(name));
  return plain ? fmt::format("drainoctl roll resume {} -n {}", name, ns) : "drainoctl roll resume POLICY -n NAMESPACE";
}

std::string NodeReport::describe(std::optional<std::string_view> tenant) const {
  return describeWithPods(reason, pods, tenant);
}

std::string describeWithPods(const Reason& reason, const std::vector<PodReport>& pods,
                             std::optional<std::string_view> tenant) {
  std::vector<std::string> parts;
  std::size_t others = 0;
  std::size_t unnamed = 0;
  for (const PodReport& pod : pods) {
    if (tenant && pod.ns != *tenant) {
      ++others;
    } else if (parts.size() == kMostNamedPods) {
      ++unnamed;
    } else {
      const char* format = pod.shortfall || reason.why == Why::Capacity ? "{} {}" : "{} ({})";
      parts.push_back(fmt::format(fmt::runtime(format), model::printable(pod.ns + '/' + pod.name, 320), pod.reason));
    }
  }
  if (unnamed > 0) parts.push_back(fmt::format("{} more", unnamed));
  if (others > 0)
    parts.push_back(fmt::format("{} of other namespaces", others == 1 ? "1 pod" : fmt::format("{} pods", others)));
  return parts.empty() ? reason.text : fmt::format("{}: {}", reason.text, fmt::join(parts, ", "));
}

}  // namespace draino::drain
