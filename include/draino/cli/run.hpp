// The entry point of drainoctl, for its main() and for tests.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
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

/// Runs drainoctl with these arguments, less the program's name. Returns its exit status.
int run(const std::vector<std::string>& args, Console& console);

}  // namespace draino::cli
