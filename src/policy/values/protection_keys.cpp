#include <algorithm>

#include "values/values.hpp"

namespace draino::policy {
namespace {

model::Result<AnnotationRule> parseAnnotationRule(std::string_view text) {
  const auto [key, value] = cutAt(text, '=');
  // Unlike a label's, an annotation's domain may have capitals.
  if (const auto fault = model::checkLabelKey(model::lowerCase(key))) return *fault;
  return AnnotationRule{std::string(key), std::optional<std::string>(value)};
}

model::Result<std::string> parseNamespaceName(std::string_view text) {
  if (!model::isDnsLabel(text)) return model::Error{model::quote(text) + " is not the name of a namespace"};
  return std::string(text);
}

void readNamespaceNames(Reader& reader, const yaml::Node* node, std::vector<std::string>& names) {
  if (node == nullptr) return;
  for (const yaml::Node& item : reader.items(*node)) reader.into(names.emplace_back(), item, parseNamespaceName);
}

PodRule readPodRule(Reader& reader, const yaml::Node& node) {
  const std::size_t errors = reader.errorCount();
  const auto [namespaces, selector, nameRegex] = reader.fieldsNamed(node, "namespaces", "selector", "nameRegex");
  PodRule rule = readPodRuleParts(reader, namespaces, selector, nameRegex, /*scans=*/0);
  if (reader.errorCount() == errors && selector == nullptr && nameRegex == nullptr && rule.includeNamespaces.empty() &&
      rule.excludeNamespaces.empty()) {
    reader.error(node.offset, "the rule is empty", "give namespaces, a selector or a nameRegex");
  }
  return rule;
}

/// The flags' protections are there already, and the normal form repeats them.
template <class Rule, class Identity>
void addProtection(std::vector<Rule>& rules, std::size_t inherited, Rule rule, Identity identity) {
  const auto same = [&](const Rule& other) { return identity(other) == identity(rule); };
  if (std::ranges::none_of(std::span(rules).first(inherited), same)) rules.push_back(std::move(rule));
}

}  // namespace

PodRule readPodRuleParts(Reader& reader, const yaml::Node* namespaces, const yaml::Node* selector,
                         const yaml::Node* nameRegex, std::size_t scans) {
  PodRule rule;
  if (namespaces != nullptr && namespaces->isMap()) {
    const auto [include, exclude] = reader.fieldsNamed(*namespaces, "include", "exclude");
    readNamespaceNames(reader, include, rule.includeNamespaces);
    readNamespaceNames(reader, exclude, rule.excludeNamespaces);
  } else {
    readNamespaceNames(reader, namespaces, rule.includeNamespaces);
  }
  if (selector != nullptr) rule.selector = readSelector(reader, *selector);
  if (nameRegex != nullptr) {
    // The line end of a YAML block would make the pattern match no name.
    reader.into(rule.nameRegex, *nameRegex,
                [&](std::string_view text) { return reader.patterns().get(model::trim(text), scans); });
  }
  return rule;
}

void readProtectedAnnotations(Reader& reader, const yaml::Node& node, Policy& policy) {
  const std::size_t inherited = policy.protectedPodAnnotations.size();
  for (const yaml::Node& item : reader.items(node)) {
    AnnotationRule rule;
    if (!reader.into(rule, item, parseAnnotationRule)) continue;
    if (rule.value && rule.value->find_first_of(",\n") != std::string::npos) {
      reader.warning(item.offset, "this is one rule, for the value " + model::quote(*rule.value),
                     "if several rules are meant, list each on its own");
    }
    addProtection(policy.protectedPodAnnotations, inherited, std::move(rule), std::mem_fn(&AnnotationRule::text));
  }
}

void readProtectedPods(Reader& reader, const yaml::Node& node, Policy& policy) {
  const std::size_t inherited = policy.protectedPods.size();
  for (const yaml::Node& item : reader.items(node)) {
    addProtection(policy.protectedPods, inherited, readPodRule(reader, item), std::mem_fn(&PodRule::text));
  }
}

void readRecyclePods(Reader& reader, const yaml::Node& node, Policy& policy) {
  for (const yaml::Node& item : reader.items(node)) {
    const std::size_t errors = reader.errorCount();
    const auto [namespaces, selector, nameRegex, maxAge] =
        reader.fieldsNamed(item, "namespaces", "selector", "nameRegex", "maxAge");
    RecycleRule& rule = policy.recyclePods.emplace_back(
        RecycleRule{readPodRuleParts(reader, namespaces, selector, nameRegex, /*scans=*/1)});
    if (namespaces != nullptr && reader.errorCount() == errors && !policy.isPlatform() &&
        !rule.pods.coversNamespace(policy.ns)) {
      reader.warning(
          namespaces->offset,
          "this rule leaves out the policy's own namespace, " + model::quote(policy.ns) + ", so it recycles nothing",
          "remove namespaces: a tenant recycles only its own pods");
    }
    if (maxAge == nullptr) {
      if (reader.errorCount() == errors)
        reader.error(item.offset, "the rule has no maxAge", "add one, such as maxAge: 7d");
    } else if (reader.into(rule.maxAge, *maxAge, model::parseDuration) && rule.maxAge == model::Duration::zero()) {
      reader.error(maxAge->offset, "a maxAge of 0 would evict every new pod", "write a duration such as 7d");
    }
  }
}

yaml::Node writeRecycleRule(const RecycleRule& rule) {
  yaml::Node map = writePodRule(rule.pods);
  map.add("maxAge", yaml::Node::string(model::formatDuration(rule.maxAge)));
  return map;
}

yaml::Node writePodRule(const PodRule& rule) {
  yaml::Node namespaces = yaml::Node::map();
  if (!rule.includeNamespaces.empty()) namespaces.add("include", writeList(rule.includeNamespaces, yaml::Node::string));
  if (!rule.excludeNamespaces.empty()) namespaces.add("exclude", writeList(rule.excludeNamespaces, yaml::Node::string));
  yaml::Node map = yaml::Node::map();
  if (!namespaces.children.empty()) map.add("namespaces", std::move(namespaces));
  map.add("selector", writeSelector(rule.selector));
  if (rule.nameRegex) map.add("nameRegex", yaml::Node::string(rule.nameRegex->text()));
  return map;
}

}  // namespace draino::policy
