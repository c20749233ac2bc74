#include <sys/ioctl.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "draino/cli/run.hpp"

namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::size_t outputWidth() {
  const std::string_view given = variable("COLUMNS");
  std::size_t columns = 0;
  std::from_chars(given.data(), given.data() + given.size(), columns);
  winsize size{};
  return columns == 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : columns;
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  const bool colour = terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  draino::cli::Console console{std::cin, std::cout, std::cerr, terminal, colour, outputWidth()};
  std::vector<std::string> args(argv + 1, argv + argc);
  if (std::string_view(argv[0]).ends_with("kubectl_complete-draino"))
    args.emplace(args.begin(), draino::cli::kCompleteCommand);
  return draino::cli::run(args, console);
}
