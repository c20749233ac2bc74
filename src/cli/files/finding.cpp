#include "files/finding.hpp"

#include <fmt/core.h>

#include <ostream>

#include "draino/model/text.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

constexpr std::size_t kExcerptBytes = 100;

std::string endOfLongText(std::string_view text) {
  if (text.size() <= kExcerptBytes) return model::printable(text, std::string::npos);
  text.remove_prefix(text.size() - kExcerptBytes);
  while (!text.empty() && model::firstRune(text).length == 0) text.remove_prefix(1);
  return "..." + model::printable(text, std::string::npos);
}

yaml::Node findingAsJson(const Finding& finding) {
  using yaml::Node;
  Node map = Node::map();
  map.add("file", Node::string(finding.file));
  map.add("line", Node::number(finding.line)).add("column", Node::number(finding.column));
  map.add("message", Node::string(finding.message)).add("fix", Node::string(finding.fix));
  return map;
}

}  // namespace

Finding findingAt(const InputFile& file, const yaml::Fault& fault, Finding::Severity severity) {
  const std::size_t offset = std::min(fault.offset, file.text.size());
  const yaml::Position position = yaml::positionAt(file.text, offset);
  const std::string_view line = yaml::lineAt(file.text, offset);
  const std::size_t cut = offset - static_cast<std::size_t>(line.data() - file.text.data());
  return {severity,
          file.name,
          position.line,
          position.column,
          fault.message,
          fault.fix,
          endOfLongText(line.substr(0, cut)),
          model::printable(line.substr(cut), kExcerptBytes)};
}

void printFinding(const Finding& finding, const Console& console) {
  const std::string place =
      finding.line == 0 ? finding.file : fmt::format("{}:{}:{}", finding.file, finding.line, finding.column);
  const std::string_view colour = finding.isError() ? "1;31" : "1;33";
  console.out << painted(console, "1", place + ":") << ' '
              << painted(console, colour, finding.isError() ? "error:" : "warning:") << ' ' << finding.message << '\n';
  if (!finding.before.empty() || !finding.after.empty()) {
    console.out << fmt::format("{:>5} | {}{}\n      | {}{}\n", finding.line, finding.before, finding.after,
                               std::string(widthOf(finding.before), ' '), painted(console, colour, "^"));
  }
  if (!finding.fix.empty()) console.out << "  " << painted(console, "32", "fix:") << ' ' << finding.fix << '\n';
}

void addFindingsAsJson(const std::vector<Finding>& findings, yaml::Node& map) {
  yaml::Node errors = yaml::Node::list();
  yaml::Node warnings = yaml::Node::list();
  for (const Finding& finding : findings) {
    (finding.isError() ? errors : warnings).children.push_back(findingAsJson(finding));
  }
  map.add("errors", std::move(errors)).add("warnings", std::move(warnings));
}

}  // namespace draino::cli
