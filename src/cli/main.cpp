#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "draino/cli/run.hpp"

namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  const bool colour = terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  draino::cli::Console console{std::cin, std::cout, std::cerr, terminal, colour};
  return draino::cli::run({argv + 1, argv + argc}, console);
}
