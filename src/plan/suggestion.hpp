// Words the settings that an audit suggests.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/preview.hpp"
#include "draino/plan/audit.hpp"

namespace draino::plan {

/// Names the first few, for people. Each is `NAMESPACE/KIND/NAME`.
std::string someOf(const std::set<std::string>& workloads);

/// Gathers which workloads need which setting.
class Suggestion {
 public:
  /// `workload` is `NAMESPACE/KIND/NAME`. Returns how many entries that added.
  std::size_t add(const std::string& workload, const drain::AuditedPod& pod);

  /// The policy keys and flags, without those that another makes needless.
  std::vector<Suggested> keys() const;
  /// The workload's entry, if it needs one. `match` is its `selector` or `nameRegex`.
  std::optional<Suggested> entryFor(const std::string& workload, bool allowPodPatch,
                                    const std::function<std::string()>& match) const;

 private:
  bool isNeedless(const drain::Setting& setting) const;

  std::map<drain::Setting, std::set<std::string>> workloads_;
  std::set<std::string> scratchVolumes_;
};

}  // namespace draino::plan
