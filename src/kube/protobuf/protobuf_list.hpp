// Splits a protobuf list into its items.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace draino::kube::protobuf {

/// Takes a list apart while it arrives. It throws Malformed.
class ListReader {
 public:
  using Visit = std::function<void(std::string_view message)>;

  /// Visits what is whole in `bytes`, and returns how many of them that took. The next call starts after those.
  std::size_t read(std::string_view bytes, std::string_view itemKind, const Visit& metadata, const Visit& item);
  void expectEnd() const;

 private:
  /// Returns what follows the length of the list.
  std::string_view readHead(std::string_view bytes, std::string_view itemKind);

  /// Of the list's message.
  std::optional<std::uint64_t> left_;
};

}  // namespace draino::kube::protobuf
