#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "draino/policy/spelling.hpp"
#include "own_names.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

using model::Requirement;
using model::Selector;

model::Result<Selector> parseSelectorOrAll(std::string_view text) {
  return model::trim(text) == "*" ? Selector{} : model::parseSelector(text);
}

model::Result<Requirement::Operator> parseOperator(std::string_view text) {
  using enum Requirement::Operator;
  const std::string name = foldName(model::trim(text));
  if (name == "in") return In;
  if (name == "notin") return NotIn;
  if (name == "exists") return Exists;
  if (name == "doesnotexist") return DoesNotExist;
  if (name == "gt") return GreaterThan;
  if (name == "lt") return LessThan;
  return model::Error{model::quote(text) + " is not In, NotIn, Exists, DoesNotExist, Gt or Lt"};
}

void addRequirement(Reader& reader, std::size_t offset, Requirement requirement, Selector& selector) {
  if (const auto fault = model::checkRequirement(requirement)) return reader.error(offset, fault->message);
  selector.requirements.push_back(std::move(requirement));
}

void readLabelMap(Reader& reader, const yaml::Node& map, Selector& selector) {
  if (!map.isMap()) return reader.error(map.offset, "expected a map of labels", "for example, {pool: payments}");
  std::set<std::string_view> seen;
  for (const yaml::Node& entry : map.children) {
    if (!seen.insert(entry.key).second) {
      reader.error(entry.keyOffset, "the label " + model::quote(entry.key) + " is repeated",
                   "to allow either value, write nodeSelector: KEY in (A,B)");
    } else if (entry.isNull()) {
      reader.error(entry.keyOffset, "the label " + model::quote(entry.key) + " has no value",
                   "give one in quotes; \"\" is the empty value");
    } else if (reader.expectScalar(entry)) {
      addRequirement(reader, entry.keyOffset, {entry.key, Requirement::Operator::In, {entry.text}}, selector);
    }
  }
}

void readMatchExpression(Reader& reader, const yaml::Node& node, Selector& selector) {
  const std::size_t errors = reader.errorCount();
  const auto [key, op, values] = reader.fieldsNamed(node, "key", "operator", "values");
  Requirement requirement;
  if (key != nullptr && reader.expectScalar(*key)) requirement.key = key->text;
  if (op != nullptr) reader.into(requirement.op, *op, parseOperator);
  if (values != nullptr) {
    for (const yaml::Node& value : reader.items(*values)) {
      if (reader.expectScalar(value)) requirement.values.push_back(value.text);
    }
  }
  if (reader.errorCount() != errors) return;
  if (key == nullptr || op == nullptr) {
    return reader.error(node.offset, "an expression needs a key and an operator",
                        "for example, {key: pool, operator: In, values: [a, b]}");
  }
  addRequirement(reader, node.offset, std::move(requirement), selector);
}

bool isLabelSelectorForm(const yaml::Node& map) {
  return std::ranges::any_of(map.children, [](const yaml::Node& entry) {
    const std::string name = foldName(entry.key);
    return name == "matchlabels" || name == "matchexpressions" || entry.isMap() || entry.isList();
  });
}

void readLabelSelector(Reader& reader, const yaml::Node& map, Selector& selector) {
  const auto [labels, expressions] = reader.fieldsNamed(map, "matchLabels", "matchExpressions");
  if (labels != nullptr && !labels->isNull()) readLabelMap(reader, *labels, selector);
  if (expressions == nullptr) return;
  for (const yaml::Node& expression : reader.items(*expressions)) readMatchExpression(reader, expression, selector);
}

void narrowNodes(Reader& reader, const yaml::Node& node, const Selector& selector, Policy& policy) {
  if (const auto fault = checkNotOwnLabel(selector)) return reader.error(node.offset, fault->message);
  std::ranges::copy(selector.requirements, std::back_inserter(policy.nodeSelector.requirements));
}

void readNodeLabel(Reader& reader, const yaml::Node& item, Selector& selector) {
  if (item.isMap() && !item.children.empty()) return readLabelMap(reader, item, selector);
  if (!reader.expectScalar(item)) return;
  const auto [key, value] = cutAt(item.text, '=');
  addRequirement(reader, item.offset, {std::string(key), Requirement::Operator::In, {std::string(value.value_or(""))}},
                 selector);
}

}  // namespace

Selector readSelector(Reader& reader, const yaml::Node& node) {
  const std::size_t errors = reader.errorCount();
  Selector selector;
  if (node.isMap()) {
    (isLabelSelectorForm(node) ? readLabelSelector : readLabelMap)(reader, node, selector);
  } else if (!node.isNull() && reader.into(selector, node, parseSelectorOrAll)) {
    return selector;
  }
  if (selector.requirements.empty() && reader.errorCount() == errors) {
    reader.error(node.offset, "the selector is empty", "name a label, or write \"*\" to select all");
  }
  return selector;
}

void readNodeSelector(Reader& reader, const yaml::Node& node, Policy& policy) {
  narrowNodes(reader, node, readSelector(reader, node), policy);
}

void readNodeLabels(Reader& reader, const yaml::Node& node, Policy& policy) {
  model::Labels wanted;
  for (const yaml::Node& item : reader.items(node)) {
    Selector selector;
    readNodeLabel(reader, item, selector);
    for (Requirement& requirement : selector.requirements) {
      const std::string value = requirement.values.front();
      const std::string* earlier = wanted.find(requirement.key);
      if (value.empty()) {
        requirement = {requirement.key, Requirement::Operator::Exists, {}};
      } else if (earlier != nullptr && *earlier != value) {
        reader.error(
            item.offset, model::quote(requirement.key) + " is given two values, which no node can have",
            fmt::format("to allow either, use the node selector \"{} in ({},{})\"", requirement.key, *earlier, value));
      } else {
        wanted.set(requirement.key, value);
      }
    }
    narrowNodes(reader, item, selector, policy);
  }
}

yaml::Node writeSelector(const Selector& selector) {
  return yaml::Node::string(selector.requirements.empty() ? "*" : model::formatSelector(selector));
}

}  // namespace draino::policy
