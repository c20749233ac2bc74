#include "output/csv.hpp"

#include <iomanip>
#include <sstream>

#include "output/display.hpp"

namespace draino::cli {

std::string csvRow(const std::vector<std::string>& cells) {
  std::ostringstream row;
  for (const std::string& cell : cells) {
    const std::size_t first = cell.find_first_not_of(' ');
    const bool isFormula = first != std::string::npos && first == cell.find_first_of("=+-@\t\r");
    const std::string text = (isFormula ? "'" : "") + shown(cell);
    if (&cell != &cells.front()) row << ',';
    // Some spreadsheets part cells at a semicolon too.
    text.find_first_of(",;\"") == std::string::npos ? row << text : row << std::quoted(text, '"', '"');
  }
  return row.str() + '\n';
}

}  // namespace draino::cli
