#include "values/time_zones.hpp"

#include <absl/time/internal/cctz/include/cctz/zone_info_source.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "built_in_zones.hpp"
#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

using absl::time_internal::cctz::ZoneInfoSource;

/// Empty if there is none.
std::string_view builtInZone(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltInZones, name, [](const auto& zone) { return zone.first; });
  return found == kBuiltInZones.end() ? std::string_view() : found->second;
}

class ZoneInMemory final : public ZoneInfoSource {
 public:
  explicit ZoneInMemory(std::string_view bytes) : rest_(bytes) {}

  std::size_t Read(void* target, std::size_t size) override {
    const std::size_t copied = rest_.copy(static_cast<char*>(target), size);
    rest_.remove_prefix(copied);
    return copied;
  }
  int Skip(std::size_t size) override {
    rest_.remove_prefix(std::min(size, rest_.size()));
    return 0;
  }

 private:
  std::string_view rest_;
};

// The machine's file comes first, since its packages keep it current.
std::unique_ptr<ZoneInfoSource> openZone(
    const std::string& name, const std::function<std::unique_ptr<ZoneInfoSource>(const std::string&)>& openFile) {
  if (auto file = openFile(name)) return file;
  const std::string_view bytes = builtInZone(name);
  return bytes.empty() ? nullptr : std::make_unique<ZoneInMemory>(bytes);
}

bool isZoneFile(const std::string& name) {
  const auto isPlain = [](std::string_view part) {
    return !part.empty() && std::ranges::all_of(part, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '+';
    });
  };
  if (name == "localtime" || !std::ranges::all_of(model::split(name, '/'), isPlain)) return false;
  const char* directory = std::getenv("TZDIR");
  const std::string path =
      fmt::format("{}/{}", directory != nullptr && *directory != '\0' ? directory : "/usr/share/zoneinfo", name);
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

std::optional<absl::TimeZone> findTimeZone(const std::string& name) {
  // Abseil opens any path that it is given, and remembers every name for good, so it gets only those of real zones.
  absl::TimeZone zone;
  if ((!builtInZone(name).empty() || isZoneFile(name)) && absl::LoadTimeZone(name, &zone)) return zone;
  return std::nullopt;
}

}  // namespace draino::policy

// Abseil's hook for zones that are not files.
absl::time_internal::cctz_extension::ZoneInfoSourceFactory
    absl::time_internal::cctz_extension::zone_info_source_factory = draino::policy::openZone;
