#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace draino::kubeconfig {

/// Thrown inside this module; load() turns it into an Error.
class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A mapping in a kubeconfig file. A key that is absent, null or empty reads as empty. Faults throw a Refusal that
/// names the file, the line and the key, and never a value.
class Section {
 public:
  static Section open(const std::filesystem::path& file);

  bool has(std::string_view key) const;
  std::string text(std::string_view key) const;
  bool flag(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  Section section(std::string_view key) const;
  std::vector<Section> sections(std::string_view key) const;
  /// A relative path starts from the directory of this file.
  std::string path(std::string_view key) const;
  /// The base64 under `key`-data, or the file that `key` names.
  std::string content(const std::string& key) const;
  /// Any value, as JSON.
  std::string json(std::string_view key) const;

  void refuseOtherKeys(std::initializer_list<std::string_view> known) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const;

 private:
  Section(const YAML::Node& node, std::filesystem::path file);
  std::optional<YAML::Node> find(std::string_view key) const;
  [[noreturn]] void refuseAt(const YAML::Mark& mark, std::string_view cause) const;

  YAML::Node node_;
  std::filesystem::path file_;
};

}  // namespace draino::kubeconfig
