#include "draino/model/pod_annotations.hpp"

#include <algorithm>
#include <cassert>

#include "draino/model/gang.hpp"

namespace draino::model {
namespace {

/// Shorter than any IP address.
constexpr std::size_t kLongestCommonValue = 6;

bool mayBeParsed(std::string_view key) {
  return key.starts_with("draino/") || key.starts_with("cluster-autoscaler.kubernetes.io/") ||
         key.starts_with("karpenter.sh/") || isGangAnnotation(key);
}

}  // namespace

bool PodAnnotations::keeps(std::string_view key, std::string_view value) {
  return value.size() <= kLongestCommonValue || mayBeParsed(key);
}

std::uint32_t PodAnnotations::checksumOf(std::string_view key, std::string_view value) {
  const std::hash<std::string_view> hash;
  return static_cast<std::uint32_t>(hash(key) * 31 + hash(value));
}

PodAnnotations::PodAnnotations(Shared<Labels> kept, std::span<const std::uint32_t> checksums) : kept_(std::move(kept)) {
  if (checksums.empty()) return;
  checksums_ = std::make_unique<std::uint32_t[]>(1 + checksums.size());
  checksums_[0] = static_cast<std::uint32_t>(checksums.size());
  std::ranges::copy(checksums, &checksums_[1]);
}

std::span<const std::uint32_t> PodAnnotations::checksums() const {
  return checksums_ ? std::span(&checksums_[1], checksums_[0]) : std::span<std::uint32_t>();
}

bool PodAnnotations::operator==(const PodAnnotations& other) const {
  return kept_ == other.kept_ && std::ranges::equal(checksums(), other.checksums());
}

bool PodAnnotations::has(std::string_view key, std::string_view value) const {
  const std::string* found = kept_->find(key);
  if (found == nullptr || *found != kLeftOut) return found != nullptr && kept_->has(key, value);
  return !keeps(key, value) && std::ranges::count(checksums(), checksumOf(key, value)) != 0;
}

const std::string* PodAnnotations::find(std::string_view key) const {
  assert(mayBeParsed(key));
  return kept_->find(key);
}

}  // namespace draino::model
