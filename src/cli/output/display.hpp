// Prints colours, wrapped text and tables on a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "draino/cli/run.hpp"
#include "draino/yaml/node.hpp"

namespace draino::cli {

/// The parameters of ANSI's "select graphic rendition".
namespace style {
inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kRed = "31";
inline constexpr std::string_view kGreen = "32";
inline constexpr std::string_view kYellow = "33";
}  // namespace style

/// The columns that printable text takes on a terminal.
std::size_t widthOf(std::string_view text);
/// As it is, unless the console has colour.
std::string painted(const Console& console, std::string_view code, std::string_view text);
/// Untrusted text, whole, as one line that is safe on a terminal.
std::string shown(std::string_view text);
std::string counted(std::size_t count, std::string_view one, std::string_view many);
/// Such as `[###+++....]`: `#` up to the first share of the whole, `+` up to the second.
std::string bar(double first, double second);
/// Prints `lead` and then the text, wrapped between words so that its further lines start below its first.
void printWrapped(const Console& console, std::string_view lead, std::string_view text, std::string_view code = {});
void printNotes(const Console& console, const std::vector<std::string>& notes);

/// Null if the text is empty.
yaml::Node textOrNull(std::string_view text);
yaml::Node textList(const std::vector<std::string>& texts);

/// Columns aligned as kubectl prints them. Cells are made printable, and an empty one shows as `-`.
/// On a narrow console the last column wraps, and columns for which there is no room go below their row.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }

  void add(std::vector<std::string> cells);
  /// Colours one cell of the last row.
  void paint(std::size_t column, std::string_view code);
  bool empty() const { return rows_.size() == 1; }
  void print(const Console& console, std::string_view indent = {}) const;

 private:
  struct Cell {
    std::string text;
    std::size_t width = 0;
    std::string_view style;
  };

  /// Each column's width with the gap after it, for those that stay side by side.
  std::vector<std::size_t> layOut(std::size_t room) const;

  std::vector<std::vector<Cell>> rows_;
};

}  // namespace draino::cli
