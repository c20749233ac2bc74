#include "files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/kubeconfig/token.hpp"
#include "draino/model/text.hpp"
#include "draino/yaml/source.hpp"

namespace draino::kubeconfig {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20;

model::Result<std::string> readBytes(const std::filesystem::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) return model::Error{std::generic_category().message(errno)};
  std::string bytes;
  std::array<char, 4096> buffer{};
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    bytes.append(buffer.data(), size);
    if (bytes.size() > kMaxFileBytes) return model::Error{"the file is larger than 4 MiB"};
  }
  if (std::ferror(file.get()) != 0) return model::Error{std::generic_category().message(errno)};
  return bytes;
}

}  // namespace

model::Result<std::string> readText(const std::filesystem::path& path) {
  const auto bytes = readBytes(path);
  if (!bytes) return bytes.error();
  std::string text = yaml::decode(*bytes);
  if (const auto fault = yaml::findEncodingFault(text)) return model::Error{fault->message + "; " + fault->fix};
  return text;
}

bool isAbsent(const std::filesystem::path& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

bool isRegularFile(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error);
}

std::optional<std::string> rereadText(const std::string& path) {
  if (!isRegularFile(path)) return std::nullopt;
  auto text = readText(path);
  if (!text || text->empty()) return std::nullopt;
  return std::move(*text);
}

model::Result<std::string> parseToken(std::string_view text) {
  text = model::trim(text);
  if (text.empty()) return model::Error{"the token is empty"};
  if (!std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return model::Error{"the token has a line break, a control character or a character outside ASCII"};
  }
  return std::string(text);
}

model::Result<std::string> readTokenFile(const std::string& path) {
  auto token = readText(path);
  if (token) token = parseToken(*token);
  if (!token) return model::Error{fmt::format("token file {}: {}", model::printable(path), token.error().message)};
  return token;
}

}  // namespace draino::kubeconfig
