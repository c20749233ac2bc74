#include "files.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>

#include "draino/kubeconfig/token.hpp"
#include "draino/model/text.hpp"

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

model::Result<std::string> fromUtf16(std::string bytes, const char* encoding) {
  std::string text(bytes.size() * 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t inputLeft = bytes.size();
  std::size_t outputLeft = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return model::Error{"the file is UTF-16; save it as UTF-8"};
  iconv(converter, &input, &inputLeft, &output, &outputLeft);
  iconv_close(converter);
  if (inputLeft != 0) return model::Error{"the file is damaged UTF-16; save it as UTF-8"};
  text.resize(text.size() - outputLeft);
  return text;
}

std::string withUnixLineEnds(std::string_view text) {
  std::string converted;
  converted.reserve(text.size());
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') converted += c == '\r' ? '\n' : c;
    previous = c;
  }
  return converted;
}

}  // namespace

model::Result<std::string> readText(const std::filesystem::path& path) {
  auto text = readBytes(path);
  if (text && text->starts_with("\xFF\xFE")) text = fromUtf16(*text, "UTF-16LE");
  if (text && text->starts_with("\xFE\xFF")) text = fromUtf16(*text, "UTF-16BE");
  if (!text) return text;
  if (text->find('\0') != std::string::npos) return model::Error{"the file has NUL bytes; save it as UTF-8 text"};
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  return withUnixLineEnds(*text);
}

bool isAbsent(const std::filesystem::path& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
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
