// Reads typed values out of a policy's YAML.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/result.hpp"
#include "draino/policy/keys.hpp"
#include "draino/policy/parse.hpp"
#include "draino/policy/pattern.hpp"
#include "draino/yaml/node.hpp"
#include "draino/yaml/source.hpp"
#include "policy_size.hpp"

namespace draino::policy {

/// Takes values out of a YAML tree, and collects what is wrong with them. Reading goes on after an error.
class Reader {
 public:
  /// An offset for a finding that has no position.
  static constexpr std::size_t kNowhere = std::string_view::npos;

  /// Findings name flags rather than keys if `flags` is set.
  explicit Reader(bool flags = false) : flags_(flags), patterns_(!flags) {}

  /// The text that offsets now refer to, and the ConfigMap key that holds it.
  void enter(std::string_view configMapKey, std::string source);
  const std::string& source() const { return source_; }
  /// Findings made meanwhile name the key, and show its example if they have no better fix.
  template <class Read>
  void within(const Key& key, Read read) {
    key_ = &key;
    read();
    key_ = nullptr;
  }
  void read(const Key& key, const yaml::Node& value, Policy& policy);

  void error(std::size_t offset, const std::string& message, std::string fix = {});
  void error(const yaml::Fault& fault) { error(fault.offset, fault.message, fault.fix); }
  /// For an error whose offset is into the scalar's text.
  void error(const yaml::Node& scalar, const model::Error& fault, std::string fix = {});
  void warning(std::size_t offset, const std::string& message, std::string fix);
  std::size_t errorCount() const { return errorCount_ + silencedCount_; }
  /// In the order of the text.
  std::vector<Diagnostic> takeErrors();
  std::vector<Diagnostic> takeWarnings() { return std::move(warnings_); }

  /// Whether this is a single value, typed plainly. Reports it if not.
  bool expectScalar(const yaml::Node& node);
  /// A list's items; any other value is a list of one, and null is a list of none.
  std::span<const yaml::Node> items(const yaml::Node& node);
  /// A map's value for each of the names, or null. Reports unknown and repeated keys.
  std::vector<const yaml::Node*> fields(const yaml::Node& map, std::span<const std::string_view> names);

  template <class... Names>
  std::array<const yaml::Node*, sizeof...(Names)> fieldsNamed(const yaml::Node& map, const Names&... names) {
    std::array<const yaml::Node*, sizeof...(Names)> found{};
    std::ranges::copy(fields(map, std::array{std::string_view(names)...}), found.begin());
    return found;
  }

  /// Sets `target` to what `parse` makes of the scalar's text, or reports why not.
  template <class Parse, class Target>
  bool into(Target& target, const yaml::Node& node, Parse parse) {
    if (!expectScalar(node)) return false;
    auto value = parse(node.text);
    if (value) {
      target = std::move(*value);
    } else {
      error(node, value.error());
    }
    return static_cast<bool>(value);
  }

  PatternPool& patterns() { return patterns_; }
  /// Counts a policy towards what the whole ConfigMap may hold. An excess is reported if nothing else is wrong.
  void count(const Policy& policy, const Policy& defaults, std::size_t offset);
  void count(const Workloads& rules, std::size_t offset);

 private:
  Diagnostic describe(std::size_t offset, const std::string& message, std::string fix) const;
  void reportUnknownKey(const yaml::Node& entry, std::span<const std::string_view> names);

  bool flags_;
  std::string configMapKey_;
  std::string source_;
  const Key* key_ = nullptr;
  PatternPool patterns_;
  std::size_t valueBytes_ = 0;
  PolicySize size_;
  /// The offset of the policy that took the size past its limit, if one did.
  std::size_t lastCounted_ = kNowhere;
  std::size_t errorCount_ = 0;
  /// Values left unread once the bound on them was reported.
  std::size_t silencedCount_ = 0;
  std::vector<Diagnostic> errors_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace draino::policy
