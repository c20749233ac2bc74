#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace draino::test {

/// A temporary directory.
class Scratch {
 public:
  Scratch() { REQUIRE(mkdtemp(root_.data()) != nullptr); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(root_); }

  std::string path(const std::string& name) const { return root_ + '/' + name; }

  /// Replaces the file in one step, as the kubelet does, and returns its path.
  std::string write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name) + ".new", std::ios::binary) << text;
    std::filesystem::rename(path(name) + ".new", path(name));
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "draino-test-XXXXXX";
};

inline void checkMentions(const std::string& text, const std::string& words) {
  CHECK_MESSAGE(text.find(words) != std::string::npos, "[", text, "] lacks [", words, "]");
}

/// Every credential in the tests contains this word.
inline void checkKeepsSecrets(const std::string& text) {
  CHECK_MESSAGE(text.find("s3cret") == std::string::npos, text);
}

}  // namespace draino::test
