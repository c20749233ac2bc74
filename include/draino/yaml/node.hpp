// The tree that parsed YAML becomes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace draino::yaml {

/// A YAML or JSON value. Scalars stay the text that was typed; aliases and merge keys are already expanded.
struct Node {
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  /// A scalar in quotes or in a block.
  bool quoted = false;
  /// A map's entry that came from `<<`. Such entries follow the map's own.
  bool merged = false;
  std::string text;
  /// A list's items or a map's values, in order. A key that was written twice is here twice.
  std::vector<Node> children;
  /// If the parent is a map.
  std::string key;
  /// Bytes into the source.
  std::size_t offset = 0;
  std::size_t keyOffset = 0;

  static Node string(std::string_view text);
  static Node boolean(bool value);
  static Node number(std::size_t value);
  static Node list(std::vector<Node> items = {});
  static Node map();
  /// Appends an entry to a map.
  Node& add(std::string_view name, Node value);

  bool isNull() const { return kind == Kind::Null; }
  bool isScalar() const { return kind == Kind::Scalar; }
  bool isList() const { return kind == Kind::List; }
  bool isMap() const { return kind == Kind::Map; }
  /// A map's first entry of that name, or a null node.
  const Node& operator[](std::string_view name) const;
};

/// On one line if `indent` is zero. Control characters are escaped, and bytes that are not UTF-8 replaced.
std::string toJson(const Node& node, std::size_t indent = 0);

}  // namespace draino::yaml
