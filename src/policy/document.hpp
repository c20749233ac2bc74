// Reads the outer structure of a tenant's YAML document.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "draino/policy/settings.hpp"
#include "reader.hpp"

namespace draino::policy {

/// The one YAML document in the reader's source. Reports why there is none.
std::optional<yaml::Node> loadDocument(Reader& reader);

/// The reader's source as the value of a flag or of a ConfigMap's own key, where only lists and maps are YAML.
std::optional<yaml::Node> loadLooseValue(Reader& reader, bool isList);

/// Every key's name, in the order of keys().
std::vector<std::string_view> keyNames();

/// A tenant's policy, one key at a time.
class TenantPolicy {
 public:
  TenantPolicy(Reader& reader, const std::string& ns, const Settings& settings);

  void read(const Key& key, const yaml::Node& value);
  /// Reports what is missing at `offset`.
  Policy finish(std::size_t offset);

 private:
  Reader& reader_;
  const Settings& settings_;
  Policy policy_;
  bool hasSelector_ = false;
  bool hasBadTrigger_ = false;
};

Workloads readWorkloads(Reader& reader, const yaml::Node& list, const Settings& settings);

struct Document {
  std::vector<Policy> policies;
  Workloads workloads;
};

/// A document holds one policy or a `configs` list, `workloads`, or both.
Document readDocument(Reader& reader, yaml::Node root, const std::string& ns, const Settings& settings);

}  // namespace draino::policy
