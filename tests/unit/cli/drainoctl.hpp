#pragma once

#include <doctest/doctest.h>

#include <sstream>
#include <string>
#include <vector>

#include "draino/cli/run.hpp"

namespace draino::cli::testing {

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

inline Ran drainoctl(const std::vector<std::string>& args, const std::string& input = {}, bool terminal = false,
                     std::size_t width = 0) {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  Console console{in, out, err, terminal, terminal, width};
  const int status = run(args, console);
  return {status, out.str(), err.str()};
}

/// Checks the exit status, and that the output holds the text.
inline void checkRan(const Ran& ran, int status, const std::string& text) {
  const std::string& output = status == 2 ? ran.err : ran.out;
  CHECK_MESSAGE((ran.status == status && output.find(text) != std::string::npos),
                ("expected: " + text + "\ngot status " + std::to_string(ran.status) + ": " + ran.out + ran.err));
}

}  // namespace draino::cli::testing
