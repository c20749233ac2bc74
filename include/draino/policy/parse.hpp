// Turns a tenant's text into policies, or into errors that say what to mend.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/labels.hpp"
#include "draino/policy/policy.hpp"
#include "draino/policy/settings.hpp"
#include "draino/policy/workloads.hpp"

namespace draino::policy {

/// The most UTF-8 that a namespace's policies may take: a quarter of Kubernetes' limit on an object's annotations.
inline constexpr std::size_t kMaxTextBytes = std::size_t{64} * 1024;

/// A finding in a policy. Its text is printable.
inline constexpr std::string_view kNoTrigger = "the policy has no trigger";

struct Diagnostic {
  /// The ConfigMap key that holds the text, if any.
  std::string key;
  /// From 1, in characters. Zero if the finding has no position.
  std::size_t line = 0;
  std::size_t column = 0;
  std::string message;
  /// What to write instead.
  std::string fix;

  /// `key:line:column: message; fix`, less the parts that are missing.
  std::string text() const;
};

struct Parsed {
  /// Empty if there is any error.
  std::vector<Policy> policies;
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  /// If there is no error: UTF-8 from which parseText gives the same policies. `draino/last-accepted` holds it.
  std::string acceptedText;
  /// Empty if there is any error.
  Workloads workloads;
};

/// The part of a ConfigMap's data that holds its policies: at most kMaxTextBytes, whatever the ConfigMap's size.
struct ConfigText {
  /// parseConfigMap makes the same of this as of the whole. Empty if there is a refusal.
  model::Labels data;
  /// The error that shows without parsing, if there is one.
  std::optional<Diagnostic> refusal;
};

ConfigText findConfigText(const model::Labels& data);

/// Reads a namespace's policies, with the defaults and bindings of `settings` applied. Never throws, and takes
/// bounded time and memory on any input.
Parsed parseText(std::string_view text, const std::string& ns, const Settings& settings);
/// The same, from a ConfigMap's data in any of its forms.
Parsed parseConfigMap(const model::Labels& data, const std::string& ns, const Settings& settings);

}  // namespace draino::policy
