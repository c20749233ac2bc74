// The names under which planned work is remembered. They are stored: see docs/formats.md.
#pragma once

#include <string>
#include <string_view>

#include "draino/policy/policy.hpp"

namespace draino::drain {

inline constexpr std::string_view kOutdatedWork = "outdated ";
inline constexpr const char* kAgeWork = "maxNodeAge";

inline std::string rollWork(const policy::Policy& policy) {
  return "roll " + policy.roll;
}

inline std::string outdatedWork(const policy::Policy& policy) {
  std::string tests;
  for (const policy::VersionTest& test : policy.outdated) {
    tests += (tests.empty() ? "" : ", ") + std::string(test.name) + test.text();
  }
  return std::string(kOutdatedWork) + tests;
}

/// In a node's `draino/done`. It leaves out the policy's name, so that renaming a policy undoes nothing.
inline std::string doneKey(const std::string& ns, const std::string& work) {
  return ns + '/' + work;
}

inline std::string workOfDoneKey(const std::string& key) {
  return key.substr(key.find('/') + 1);
}

inline bool isRollKey(const std::string& key) {
  return workOfDoneKey(key).starts_with("roll ");
}

/// In the Lease's `draino/handover`.
inline std::string startKey(const std::string& policyId, const std::string& work) {
  return policyId + ' ' + work;
}

}  // namespace draino::drain
