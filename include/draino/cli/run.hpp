// The entry point of drainoctl, for its main() and for tests.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace draino::cli {

/// Where a command reads and writes.
struct Console {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  /// `out` is a terminal.
  bool terminal = false;
  bool colour = false;
  /// In columns. With zero, no line is wrapped.
  std::size_t width = 0;
};

/// The first argument with which drainoctl answers as kubectl_complete-draino.
inline constexpr std::string_view kCompleteCommand = "__complete";

/// Runs drainoctl with these arguments, less the program's name. Returns its exit status.
int run(const std::vector<std::string>& args, Console& console);

}  // namespace draino::cli
