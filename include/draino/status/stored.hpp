// Reads and writes the status that is stored on a tenant's ConfigMap.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/kube/annotations.hpp"
#include "draino/status/view.hpp"

/// The text of `draino/status`: see docs/formats.md. A tenant can write it too, so what is read is untrusted.
namespace draino::status {

/// It leaves out nodes as needed to fit beside `draino/last-accepted`.
std::string encode(const Tenant& tenant, const kube::Installation& writer);

/// Empty if the annotation is missing, damaged or of another version.
std::optional<Tenant> decode(const model::ConfigMap& configMap);
/// The rolls that its status tells of.
std::vector<drain::RollReport> rollsOf(const model::ConfigMap& configMap);

/// The same for two texts that differ only in `updatedAt`.
std::string digestOfContent(std::string_view text);

/// The same for two texts that agree on whether the policy is accepted, and why not. Empty if the text is unreadable.
std::string digestOfVerdict(std::string_view text);

}  // namespace draino::status
