// A pod's annotations, in bounded memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "draino/model/labels.hpp"

namespace draino::model {

/// As much of a pod's annotations as any policy can ask about, even one that is not written yet: each key, and whether
/// it has a given value. Most values are left out and known by a checksum. Pods whose annotations differ only in those,
/// as a network plugin makes them, share all the rest.
class PodAnnotations {
 public:
  /// In place of a value that is left out. It is not valid UTF-8.
  static constexpr std::string_view kLeftOut = "\xfe";

  /// Whether the value is kept: it may be parsed, or is too short to differ much from pod to pod.
  static bool keeps(std::string_view key, std::string_view value);
  static std::uint32_t checksumOf(std::string_view key, std::string_view value);

  PodAnnotations() = default;
  PodAnnotations(Shared<Labels> kept, std::span<const std::uint32_t> checksums = {});
  PodAnnotations(const PodAnnotations& other) : PodAnnotations(other.kept_, other.checksums()) {}
  PodAnnotations(PodAnnotations&&) noexcept = default;
  PodAnnotations& operator=(const PodAnnotations& other) { return *this = PodAnnotations(other); }
  PodAnnotations& operator=(PodAnnotations&&) noexcept = default;
  ~PodAnnotations() = default;

  bool has(std::string_view key) const { return kept_->has(key); }
  /// Of a value that is left out, it says yes wrongly less than once in 60 million, and never says no wrongly.
  bool has(std::string_view key, std::string_view value) const;
  /// Only for a key whose every value is kept. Null if it is absent.
  const std::string* find(std::string_view key) const;

  const Shared<Labels>& kept() const { return kept_; }
  bool operator==(const PodAnnotations& other) const;

 private:
  std::span<const std::uint32_t> checksums() const;

  Shared<Labels> kept_;
  /// Their number, and then one for each value that is left out. A vector would make every pod 16 bytes larger.
  std::unique_ptr<std::uint32_t[]> checksums_;
};

}  // namespace draino::model
