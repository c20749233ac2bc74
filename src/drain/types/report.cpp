#include "draino/drain/report.hpp"

#include <fmt/format.h>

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
  return state ? model::toString(*state) : "held";
}

std::string NodeReport::describe(std::optional<std::string_view> tenant) const {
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
