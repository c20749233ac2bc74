#include "output/display.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ostream>

#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

std::size_t roomAfter(const Console& console, std::size_t used) {
  constexpr std::size_t kLeastRoom = 20;
  if (console.width == 0) return std::numeric_limits<std::size_t>::max();
  return std::max(console.width, used + kLeastRoom) - used;
}

/// Ends a line of which `used` columns are printed. A word is never split, so that a name can be copied.
void printFrom(const Console& console, std::size_t used, std::string_view text, std::string_view code) {
  const std::size_t room = roomAfter(console, used);
  std::size_t start = 0;
  std::size_t filled = 0;
  for (const std::string_view word : model::split(text, ' ')) {
    if (filled > 0 && filled + widthOf(word) > room) {
      const auto at = static_cast<std::size_t>(word.data() - text.data());
      console.out << painted(console, code, text.substr(start, at - 1 - start)) << '\n' << std::string(used, ' ');
      start = at;
      filled = 0;
    }
    filled += widthOf(word) + 1;
  }
  console.out << painted(console, code, text.substr(start)) << '\n';
}

}  // namespace

std::size_t widthOf(std::string_view text) {
  std::size_t width = 0;
  for (model::Rune rune; (rune = model::firstRune(text)).length != 0; text.remove_prefix(rune.length)) {
    width += static_cast<std::size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(rune.code)));
  }
  return width + text.size();
}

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

void printWrapped(const Console& console, std::string_view lead, std::string_view text, std::string_view code) {
  console.out << lead;
  printFrom(console, widthOf(lead), text, code);
}

void printNotes(const Console& console, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    constexpr std::string_view kLead = "Note:";
    console.out << painted(console, style::kYellow, kLead) << ' ';
    // A command must stay on one line to be copied.
    printFrom(note.find("kubectl ") == std::string::npos ? console : Console{console.in, console.out, console.err},
              kLead.size() + 1, shown(note), {});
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
    const std::size_t width = widthOf(cell);
    row.push_back({std::move(cell), width});
  }
}

void Table::paint(std::size_t column, std::string_view code) {
  rows_.back().at(column).style = code;
}

std::vector<std::size_t> Table::layOut(std::size_t room) const {
  constexpr std::size_t kGap = 3;
  constexpr std::size_t kLeastWrapped = 32;
  std::vector<std::size_t> widths(rows_.front().size());
  for (const std::vector<Cell>& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), row[column].width + kGap);
    }
  }
  // Only between words can the last column wrap.
  std::size_t least = kLeastWrapped;
  for (const std::vector<Cell>& row : rows_) {
    for (const std::string_view word : model::split(row.back().text, ' ')) least = std::max(least, widthOf(word));
  }
  widths.back() = std::min(widths.back(), least + kGap);
  while (widths.size() > 1 && std::reduce(widths.begin(), widths.end()) - kGap > room) widths.pop_back();
  return widths;
}

void Table::print(const Console& console, std::string_view indent) const {
  const std::vector<std::size_t> widths = layOut(roomAfter(console, indent.size()));
  const std::size_t last = widths.size() - 1;
  for (const std::vector<Cell>& row : rows_) {
    console.out << indent;
    std::size_t used = indent.size();
    for (std::size_t column = 0; column < last; ++column) {
      console.out << painted(console, row[column].style, row[column].text)
                  << std::string(widths[column] - row[column].width, ' ');
      used += widths[column];
    }
    printFrom(console, used, row[last].text, row[last].style);
    if (&row == &rows_.front()) continue;
    for (std::size_t column = widths.size(); column < row.size(); ++column) {
      if (row[column].text == "-") continue;
      const std::string lead = fmt::format("{}  {}: ", indent, model::lowerCase(rows_.front()[column].text));
      printWrapped(console, lead, row[column].text, row[column].style);
    }
  }
}

}  // namespace draino::cli
