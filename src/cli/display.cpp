#include "display.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "draino/model/text.hpp"
#include "draino/yaml/source.hpp"

namespace draino::cli {

std::string painted(const Console& console, std::string_view code, std::string_view text) {
  return console.colour && !code.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

std::string shown(std::string_view text) {
  constexpr std::size_t kMostShownBytes = 4096;
  return model::printable(text, kMostShownBytes);
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string bar(double first, double second) {
  constexpr std::size_t kWidth = 20;
  const auto cells = [](double share) {
    return static_cast<std::size_t>(std::ceil(std::clamp(share, 0.0, 1.0) * static_cast<double>(kWidth)));
  };
  std::string text(cells(first), '#');
  text.resize(std::max(text.size(), cells(second)), '+');
  text.resize(kWidth, '.');
  return '[' + text + ']';
}

void printNotes(const Console& console, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    console.out << painted(console, style::kYellow, "Note:") << ' ' << shown(note) << '\n';
  }
}

yaml::Node textOrNull(std::string_view text) {
  return text.empty() ? yaml::Node() : yaml::Node::string(text);
}

yaml::Node textList(const std::vector<std::string>& texts) {
  yaml::Node list = yaml::Node::list();
  for (const std::string& text : texts) list.children.push_back(yaml::Node::string(text));
  return list;
}

void Table::add(std::vector<std::string> cells) {
  std::vector<Cell>& row = rows_.emplace_back();
  for (std::string& cell : cells) {
    cell = cell.empty() ? "-" : shown(cell);
    const std::size_t width = yaml::positionAt(cell, cell.size()).column - 1;
    row.push_back({std::move(cell), width});
  }
}

void Table::paint(std::size_t column, std::string_view code) {
  rows_.back().at(column).style = code;
}

void Table::print(const Console& console, std::string_view indent) const {
  constexpr std::size_t kGap = 3;
  std::vector<std::size_t> widths(rows_.front().size());
  for (const std::vector<Cell>& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), row[column].width);
    }
  }
  for (const std::vector<Cell>& row : rows_) {
    console.out << indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      console.out << painted(console, row[column].style, row[column].text);
      console.out << (column + 1 == row.size() ? "\n" : std::string(widths[column] - row[column].width + kGap, ' '));
    }
  }
}

}  // namespace draino::cli
