#include "draino/policy/grant.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "draino/model/control_plane.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "own_names.hpp"

namespace draino::policy {
namespace {

using GrantOperator = model::Requirement::Operator;

/// `control-plane!=true` is meant to keep those nodes out, yet matches them: their label's value is empty.
bool asksFor(const model::Selector& grant, const model::ControlPlaneLabel& label) {
  return std::ranges::any_of(grant.requirements, [&](const model::Requirement& test) {
    if (test.key != label.key) return false;
    if (label.value.empty()) return test.op == GrantOperator::Exists || test.op == GrantOperator::In;
    return test.op == GrantOperator::In && std::ranges::count(test.values, label.value) > 0;
  });
}

/// Such a node often has several of the labels, so asking for one lets in the others. Kubernetes' own is the
/// exception: it must be asked for by name.
void leaveOutControlPlane(model::Selector& grant) {
  const bool asksForAny =
      std::ranges::any_of(model::kControlPlaneLabels, [&](const auto& label) { return asksFor(grant, label); });
  for (const model::ControlPlaneLabel& label : model::kControlPlaneLabels) {
    if (label.key == model::names::kControlPlane ? asksFor(grant, label) : asksForAny) continue;
    model::Requirement& test = grant.requirements.emplace_back();
    test.key = label.key;
    test.op = label.value.empty() ? GrantOperator::DoesNotExist : GrantOperator::NotIn;
    if (!label.value.empty()) test.values.emplace_back(label.value);
  }
}

Grant nothingGranted(const std::string& why, const std::string& ns) {
  return {std::nullopt, fmt::format("{}; an admin must run: kubectl annotate namespace {} --overwrite {}='SELECTOR'",
                                    why, model::printable(ns), model::names::kAllowedNodes)};
}

}  // namespace

model::Result<model::Selector> parseAllowedNodes(std::string_view text, std::string_view ns) {
  if (model::trim(text) == "*") return model::Selector{};
  constexpr std::string_view kPlaceholder = "{namespace}";
  std::string filled;
  for (auto at = text.find(kPlaceholder); at != std::string_view::npos; at = text.find(kPlaceholder)) {
    filled.append(text.substr(0, at)).append(ns);
    text.remove_prefix(at + kPlaceholder.size());
  }
  auto selector = model::parseSelector(filled.append(text));
  if (const auto fault = selector ? checkNotOwnLabel(*selector) : std::nullopt) return *fault;
  return selector;
}

Grant resolveGrant(const model::Namespace& ns, const Settings& settings) {
  const std::string* annotation = ns.annotations.find(model::names::kAllowedNodes);
  if (annotation == nullptr && settings.defaultAllowedNodes.empty()) {
    return nothingGranted("no nodes are granted to this namespace", ns.name);
  }
  auto nodes = parseAllowedNodes(annotation != nullptr ? *annotation : settings.defaultAllowedNodes, ns.name);
  if (!nodes) {
    const std::string_view source = annotation != nullptr ? model::names::kAllowedNodes : "--default-allowed-nodes";
    return nothingGranted(fmt::format("{} grants nothing: {}", source, nodes.error().message), ns.name);
  }
  leaveOutControlPlane(*nodes);
  std::vector<model::Requirement>& requirements = nodes->requirements;
  if (!settings.maxAllowedNodes.empty()) {
    const auto bound = parseAllowedNodes(settings.maxAllowedNodes, ns.name);
    if (!bound) return {std::nullopt, "an admin must correct --max-allowed-nodes: " + bound.error().message};
    requirements.insert(requirements.end(), bound->requirements.begin(), bound->requirements.end());
  }
  return {std::move(*nodes), {}};
}

}  // namespace draino::policy
