#include "interning/intern_pod.hpp"

#include <algorithm>

#include "draino/model/names.hpp"
#include "interning/bounds.hpp"
#include "interning/footprint.hpp"
#include "interning/intern.hpp"
#include "interning/intern_labels.hpp"

namespace draino::kube {
namespace {

/// Long enough for the marks of other tools, which are parsed: `on-completion`, or a duration.
constexpr std::size_t kLongestTextWhenShort = 32;

std::size_t internHash(const model::Labels& labels) {
  std::size_t hash = 0;
  for (const auto& [key, value] : labels) hashInto(hash, key, value);
  return hash;
}

std::size_t internHash(const model::PodShape& shape) {
  std::size_t hash = 0;
  hashInto(hash, shape.ns, shape.controllerUid, shape.priority, shape.requests.cpu, shape.requests.memory);
  return hash;
}

/// Null if the part is too large for any pod, or for what is left of the namespace's allowance.
template <class T>
model::Shared<T> internIfAffordable(T& part, const std::string& ns, std::size_t usualBytes) {
  const std::size_t bytes = footprint::of(part);
  if (bytes > bounds::kLargestPodPart) return {};
  return intern(part, internHash(part), bytes > usualBytes ? Bill{ns, bytes - usualBytes} : Bill{});
}

/// Stands in for labels or annotations that cannot be kept. They may have protected the pod.
model::Shared<model::Labels> giveUpLabels(std::string_view which, model::PodShape& shape) {
  if (shape.unreadable.empty()) shape.unreadable = "its " + std::string(which) + " are too large to keep";
  model::Labels none;
  return intern(none, internHash(none));
}

model::PodAnnotations internAnnotations(PodParts& parts) {
  using model::PodAnnotations;
  const std::size_t count = parts.annotations.size();
  const auto isLeftOut = [](const auto& entry) { return !PodAnnotations::keeps(entry.first, entry.second); };
  const auto leftOut = static_cast<std::size_t>(std::ranges::count_if(parts.annotations, isLeftOut));
  // Each pod pays for its checksums alone, so the values of a pod with very many go with what is shared, as digests.
  const bool withChecksums = leftOut <= bounds::kMostChecksums;
  std::vector<std::uint32_t> checksums;
  checksums.reserve(withChecksums ? leftOut : 0);
  for (const auto& entry : parts.annotations) {
    if (withChecksums && isLeftOut(entry)) checksums.push_back(PodAnnotations::checksumOf(entry.first, entry.second));
  }
  for (const std::size_t longest : {bounds::kLongestText, kLongestTextWhenShort}) {
    model::Labels::SharedEntries entries;
    entries.reserve(count);
    for (const auto& entry : parts.annotations) {
      const std::string_view value = withChecksums && isLeftOut(entry) ? PodAnnotations::kLeftOut : entry.second;
      entries.push_back(value.size() > longest ? internEntry(entry.first, model::digestOf(value), count)
                                               : internEntry(entry.first, value, count));
    }
    model::Labels annotations(std::move(entries));
    if (auto kept = internIfAffordable(annotations, parts.shape.ns, bounds::kUsualAnnotations)) {
      return {std::move(kept), checksums};
    }
  }
  return giveUpLabels("annotations", parts.shape);
}

void reduceToOutline(model::PodShape& shape) {
  shape.outline = true;
  shape.omitted.antiAffinity |= !shape.constraints.antiAffinity.empty();
  shape.omitted.hostPorts |= !shape.constraints.hostPorts.empty();
  shape.constraints = {.unsupported = shape.unreadable.empty() ? "a pod that is too large to keep in full"
                                                               : "a pod that cannot be read in full"};
  // Whether it would come back to a cordoned node bears on its eviction.
  const model::Taint cordon{.key = std::string(model::names::kUnschedulableTaint), .effect = "NoSchedule"};
  const bool returns = std::ranges::any_of(shape.tolerations, [&](const auto& each) { return each.tolerates(cordon); });
  shape.tolerations =
      std::vector(returns ? 1 : 0, model::Toleration{.key = cordon.key, .anyValue = true, .effect = cordon.effect});
}

/// Gives up one thing after another, until what is left can be kept.
model::Shared<model::PodShape> internShape(model::PodShape& shape) {
  const auto keep = [&] { return internIfAffordable(shape, shape.ns, bounds::kUsualShape); };
  if (!shape.outline && shape.unreadable.empty()) {
    if (auto whole = keep()) return whole;
  }
  reduceToOutline(shape);
  if (auto outline = keep()) return outline;
  shape.omitted.extendedResources |= !std::exchange(shape.requests.extended, {}).empty();
  if (auto outline = keep()) return outline;
  if (shape.unreadable.empty()) shape.unreadable = "its emptyDir volumes are too many to keep";
  shape.emptyDirs = std::vector<std::string>();
  shape.memoryDirs = std::vector<std::string>();
  return intern(shape, internHash(shape));
}

}  // namespace

model::SharedText internText(std::string_view text) {
  return model::SharedText(InternPool<std::string>::instance().share(text, std::hash<std::string_view>{}(text)));
}

std::string textOrDigest(std::string_view text, std::size_t longest) {
  return text.size() > longest ? model::digestOf(text) : std::string(text);
}

void internParts(PodParts parts, model::Pod& pod) {
  pod.labels = internIfAffordable(parts.labels, parts.shape.ns, bounds::kUsualLabels);
  if (!pod.labels) pod.labels = giveUpLabels("labels", parts.shape);
  pod.annotations = internAnnotations(parts);
  pod.shape = internShape(parts.shape);
}

}  // namespace draino::kube
