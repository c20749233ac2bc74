#include "draino/policy/action.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "document.hpp"
#include "draino/model/names.hpp"
#include "draino/policy/settings.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

using UntilWord = std::pair<Action::Until, std::string_view>;
constexpr auto kUntilWords = std::to_array<UntilWord>({{Action::Until::Healthy, "healthy"},
                                                       {Action::Until::Rebooted, "rebooted"},
                                                       {Action::Until::Unmarked, "unmarked"},
                                                       {Action::Until::Gone, "gone"}});

model::Result<Action::Until> parseUntil(std::string_view text) {
  const auto* found = std::ranges::find(kUntilWords, model::lowerCase(model::trim(text)), &UntilWord::second);
  if (found != kUntilWords.end()) return found->first;
  return model::Error{"until: " + model::quote(text) + " is not rebooted, unmarked, healthy or gone"};
}

model::Labels readMarks(Reader& reader, const yaml::Node& map, bool labels) {
  model::Labels marks;
  if (!map.isMap() || map.children.empty()) {
    reader.error(map.offset, map.key + " takes keys and values", "write {example.com/reboot: \"true\"}");
    return marks;
  }
  for (const yaml::Node& mark : map.children) {
    if (!reader.expectScalar(mark)) continue;
    std::optional<model::Error> fault = model::checkLabelKey(mark.key);
    if (!fault && labels) fault = model::checkLabelValue(mark.text);
    if (mark.key.starts_with("draino/") || mark.key == model::names::kNoLoadBalancers ||
        mark.key == model::names::kLegacyConditions) {
      fault = model::Error{mark.key + " is the service's own"};
    }
    if (marks.has(mark.key)) fault = model::Error{"the key " + model::quote(mark.key) + " is repeated"};
    if (fault) reader.error(mark.offset, fault->message);
    marks.set(mark.key, mark.text);
  }
  return marks;
}

RemediationTemplate readTemplate(Reader& reader, const yaml::Node& map) {
  RemediationTemplate found;
  if (!map.isMap()) {
    reader.error(map.offset, "create takes the apiVersion, kind, namespace and name of a template");
    return found;
  }
  const auto part = [&](const yaml::Node* node, const char* pattern, std::string_view wanted) {
    if (node != nullptr && node->isScalar() && RE2::FullMatch(node->text, pattern)) return node->text;
    reader.error(map.offset, fmt::format("create needs {}", wanted));
    return std::string();
  };
  const auto [apiVersion, kind, ns, name] = reader.fieldsNamed(map, "apiVersion", "kind", "namespace", "name");
  return {part(apiVersion, "[a-z0-9][-a-z0-9]*[.][-a-z0-9.]+/[a-z0-9]+", "an apiVersion, such as example.com/v1"),
          part(kind, "[A-Z][A-Za-z0-9]*Template", "a kind that ends in Template"),
          part(ns, "[a-z0-9][-a-z0-9]*", "the template's namespace"),
          part(name, "[a-z0-9][-a-z0-9.]*", "the template's name")};
}

void checkAction(Reader& reader, const yaml::Node& map, const Action& action) {
  const bool marks = !action.annotate.empty() || !action.label.empty();
  if (std::ranges::count(std::array{marks, action.create.has_value(), action.deleteNode}, true) != 1) {
    reader.error(map.offset, "an action does exactly one thing", "give it annotate or label, create, or deleteNode");
  } else if (action.until == Action::Until::Unmarked && !marks) {
    reader.error(map.offset, "until: unmarked needs annotate or label");
  } else if (action.deleteNode && action.until != Action::Until::Gone) {
    reader.error(map.offset, "deleteNode lasts until the node is gone", "remove until");
  } else if (action.timeout == model::Duration::zero()) {
    reader.error(map.offset, "a timeout of 0 would fail the action at once");
  }
}

Action readAction(Reader& reader, const yaml::Node& map) {
  Action action;
  if (!map.isMap()) {
    reader.error(map.offset, "expected an action's keys and values",
                 "write {name: reboot, annotate: {example.com/reboot: \"true\"}, until: rebooted}");
    return action;
  }
  const auto [name, annotate, label, create, deleteNode, until, timeout] =
      reader.fieldsNamed(map, "name", "annotate", "label", "create", "deleteNode", "until", "timeout");
  if (name == nullptr) reader.error(map.offset, "the action has no name");
  if (name != nullptr) reader.into(action.name, *name, parseActionName);
  if (annotate != nullptr) action.annotate = readMarks(reader, *annotate, false);
  if (label != nullptr) action.label = readMarks(reader, *label, true);
  if (create != nullptr) action.create = readTemplate(reader, *create);
  if (deleteNode != nullptr) reader.into(action.deleteNode, *deleteNode, parseSwitch);
  if (action.deleteNode) action.until = Action::Until::Gone;
  if (until != nullptr) reader.into(action.until, *until, parseUntil);
  if (timeout != nullptr) reader.into(action.timeout, *timeout, model::parseDuration);
  if (reader.errorCount() == 0) checkAction(reader, map, action);
  return action;
}

}  // namespace

model::Result<std::string> parseActionName(std::string_view text) {
  text = model::trim(text);
  if (!text.empty() && !model::checkLabelValue(text)) return std::string(text);
  return model::Error{model::quote(text) + " is not the name of an action: up to 63 letters, digits, '-', '_' or '.'"};
}

model::Result<std::vector<Action>> parseActions(std::string_view text) {
  Reader reader(/*flags=*/true);
  reader.enter({}, std::string(text));
  std::vector<Action> actions;
  if (const std::optional<yaml::Node> root = loadLooseValue(reader, false)) {
    for (const yaml::Node& item : reader.items(*root)) actions.push_back(readAction(reader, item));
  }
  if (reader.errorCount() > 0) return model::Error{reader.takeErrors().front().text()};
  return actions;
}

ActionGrant ActionGrant::of(const model::Namespace& ns) {
  ActionGrant grant;
  const std::string* text = ns.annotations.find(model::names::kAllowedActions);
  if (text == nullptr) return grant;
  // Nobody defines so many, and whoever can annotate a Namespace must not fill the memory.
  constexpr std::size_t kLongestGrant = 4096;
  if (text->size() > kLongestGrant) return grant;
  for (const std::string_view name : model::split(*text, ',')) grant.names.emplace(model::trim(name));
  grant.names.erase("");
  return grant;
}

std::optional<std::string> refusalOfAction(const std::string& action, const std::string& ns, const ActionGrant& grant,
                                           const Settings& settings) {
  if (settings.action(action) == nullptr) {
    std::vector<std::string_view> known;
    for (const Action& each : settings.actions) {
      if (ns.empty() || grant.allows(each.name)) known.push_back(each.name);
    }
    return fmt::format("the action {} is unknown; {}", model::quote(action),
                       known.empty() ? "an admin defines actions with --action"
                                     : fmt::format("name one of these: {}", fmt::join(known, ", ")));
  }
  if (ns.empty() || grant.allows(action)) return std::nullopt;
  return fmt::format("the action {} is not granted to this namespace; an admin must add it to {} on Namespace {}",
                     model::quote(action), model::names::kAllowedActions, ns);
}

}  // namespace draino::policy
