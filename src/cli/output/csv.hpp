// Writes CSV that is safe in a spreadsheet and on a terminal.
#pragma once

#include <string>
#include <vector>

namespace draino::cli {

/// One line, quoted as RFC 4180 has it. Control characters are escaped, and a cell that could start a formula gets a
/// leading apostrophe.
std::string csvRow(const std::vector<std::string>& cells);

}  // namespace draino::cli
