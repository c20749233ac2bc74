// Reads typed values out of a kubeconfig, with errors that name the key.
#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "draino/yaml/node.hpp"

namespace draino::kubeconfig {

/// Thrown inside this module; load() turns it into an Error.
class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A mapping in a kubeconfig file. A key that is absent, null or empty reads as empty. Faults throw a Refusal that
/// names the file, the line and the key, and never a value.
class Section {
 public:
  static Section open(const std::filesystem::path& path);

  const yaml::Node& value(std::string_view key) const { return (*node_)[key]; }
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

  void refuseOtherKeys(std::initializer_list<std::string_view> known) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const;

 private:
  struct File {
    std::filesystem::path path;
    std::string source;
    yaml::Node root;

    [[noreturn]] void refuseAt(std::size_t offset, std::string_view cause) const;
  };

  Section(const yaml::Node& node, std::shared_ptr<const File> file);
  const std::vector<yaml::Node>& items(std::string_view key) const;
  void refuseTypography(std::string_view text, std::size_t offset) const;

  const yaml::Node* node_;
  std::shared_ptr<const File> file_;
};

}  // namespace draino::kubeconfig
