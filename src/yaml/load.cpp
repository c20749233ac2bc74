#include "draino/yaml/load.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>

#include "draino/model/text.hpp"
#include "tree_builder.hpp"

namespace draino::yaml {
namespace {

/// yaml-cpp queues every token inside brackets before it reports the first. This is far above any real depth.
constexpr std::size_t kMostOpenBrackets = 4096;

std::optional<Fault> checkCharacters(std::string_view source, const Limits& limits) {
  if (auto fault = findEncodingFault(source)) return fault;
  std::size_t brackets = 0;
  for (std::size_t at = 0; at < source.size();) {
    const auto [code, length] = model::firstRune(source.substr(at));
    if (length == 0) return Fault{at, "the text is not valid UTF-8 or UTF-16", "save the file as UTF-8"};
    if (code < 0x20 && code != '\n' && code != '\t') {
      return Fault{at, "found the control character " + model::printable(source.substr(at, 1)), "remove it"};
    }
    if ((code == ']' || code == '}') && brackets > 0) --brackets;
    if ((code == '[' || code == '{') && ++brackets > kMostOpenBrackets) {
      return Fault{at, fmt::format("values are nested more than {} deep", limits.depth), "nest them less deeply"};
    }
    at += length;
  }
  return std::nullopt;
}

std::optional<Fault> findTabIndent(std::string_view line) {
  const std::size_t content = line.find_first_not_of(" \t");
  const std::size_t tab = line.find('\t');
  if (content == std::string_view::npos || line[content] == '#' || tab > content) return std::nullopt;
  return Fault{tab, "a tab is used for indentation, which YAML forbids", "indent with spaces"};
}

/// A cause that is hard to see, on the line of a syntax error or the one before.
std::optional<Fault> findHiddenCause(std::string_view source, std::size_t offset) {
  const bool json = model::trim(source).starts_with('{');
  for (int tries = 0; tries < 2; ++tries) {
    const std::string_view line = lineAt(source, offset);
    const auto start = static_cast<std::size_t>(line.data() - source.data());
    auto cause = json ? std::nullopt : findTabIndent(line);
    if (line.starts_with("```")) cause = Fault{0, "found a Markdown code fence", "remove the lines with ```"};
    if (!cause) cause = findTypography(line.substr(0, line.find('#')));
    if (cause) {
      cause->offset += start;
      return cause;
    }
    if (start == 0) break;
    offset = start - 1;
  }
  return std::nullopt;
}

Fault describeSyntaxError(std::string_view source, const YAML::Exception& error) {
  const std::size_t last = source.find_last_not_of(" \t\n");
  const std::size_t offset = std::min(static_cast<std::size_t>(std::max(error.mark.pos, 0)), last + 1);
  const auto mentions = [&](const char* word) { return error.msg.find(word) != std::string::npos; };
  const char* fix = "check the indentation, quotes and brackets here and on the line before";
  if (mentions("alias") || mentions("anchor") || mentions("tag")) fix = kQuoteTheValue;
  if (mentions("escape")) fix = "use single quotes around text with backslashes";
  return {offset, "invalid YAML: " + model::printable(error.msg), fix};
}

}  // namespace

Loaded load(std::string_view source, Limits limits) {
  if (auto fault = checkCharacters(source, limits)) return {{}, std::move(fault)};
  // With a final line end, an unclosed quote reaches the builder, which knows where it began. The byte order mark,
  // which positions leave out, keeps yaml-cpp from guessing at the encoding.
  std::istringstream stream("\xef\xbb\xbf" + std::string(source) + (source.ends_with('\n') ? "" : "\n"));
  TreeBuilder builder(source, limits);
  Fault fault;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
    return {builder.takeDocuments(), std::nullopt};
  } catch (const Fault& refusal) {
    fault = refusal;
  } catch (const YAML::Exception& error) {
    fault = describeSyntaxError(source, error);
  }
  return {{}, findHiddenCause(source, fault.offset).value_or(fault)};
}

}  // namespace draino::yaml
