#include <fmt/core.h>

#include "document.hpp"
#include "draino/policy/keys.hpp"

namespace draino::policy {
namespace {

/// All of a flag's values as one node, so that a list's items are checked against each other.
std::optional<yaml::Node> loadFlag(Reader& reader, const Key& key, const std::vector<std::string>& values) {
  yaml::Node list = yaml::Node::list();
  for (const std::string& text : values) {
    reader.enter(fmt::format("--{}", key.flag), text);
    auto value = loadLooseValue(reader, false);
    reader.enter({}, {});
    if (!value || key.shape != Key::Shape::List) return value;
    if (value->isList()) {
      std::ranges::move(value->children, std::back_inserter(list.children));
    } else {
      list.children.push_back(std::move(*value));
    }
  }
  return list;
}

}  // namespace

ParsedFlags parseFlags(const FlagValues& flags) {
  Reader reader(/*flags=*/true);
  const auto readFlags = [&](Policy& policy, bool settings) {
    for (const Key& key : keys()) {
      const auto given = flags.find(key.flag);
      if (given == flags.end() || (key.role == Key::Role::Setting) != settings) continue;
      if (const auto value = loadFlag(reader, key, given->second)) reader.read(key, *value, policy);
    }
  };
  ParsedFlags parsed;
  readFlags(parsed.defaults, true);
  Policy platform = parsed.defaults;
  readFlags(platform, false);
  if (platform.hasTrigger()) {
    parsed.platform = std::move(platform);
  } else if (!platform.nodeSelector.requirements.empty() || platform.nodeLabelExpr) {
    reader.warning(Reader::kNowhere, "the node selector flags have no effect without a trigger on the command line",
                   "to bound the tenants' nodes, use --max-allowed-nodes");
  }
  parsed.errors = reader.takeErrors();
  parsed.warnings = reader.takeWarnings();
  return parsed;
}

}  // namespace draino::policy
