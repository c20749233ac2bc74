#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "draino/drain/report.hpp"
#include "draino/policy/parse.hpp"

namespace draino::controller {

/// As much of a list of errors or warnings as a status shows.
struct Findings {
  std::vector<std::string> first;
  std::size_t count = 0;

  static Findings of(const std::vector<policy::Diagnostic>& diagnostics);
};

/// About a ConfigMap's present text.
struct Verdict {
  Findings errors;
  Findings warnings;

  bool accepted() const { return errors.count == 0; }
};

/// The text of `draino/status`. Its lists are capped, so that it fits beside `draino/last-accepted`.
std::string renderStatus(const std::string& ns, const Verdict& verdict, const drain::TenantReport& report,
                         const policy::Settings& settings);

/// The part of such a text that says whether the policy was accepted, and why not.
std::string_view verdictOf(std::string_view status);

}  // namespace draino::controller
