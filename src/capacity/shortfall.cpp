#include "draino/capacity/shortfall.hpp"

#include <fmt/format.h>

#include "draino/model/quantity.hpp"
#include "draino/model/text.hpp"

namespace draino::capacity {
namespace {

/// What follows "1 node", and what follows "2 nodes".
std::pair<std::string_view, std::string_view> refusalWording(Rule rule) {
  switch (rule) {
    case Rule::NodeSelector: return {"fails its node selector", "fail its node selector"};
    case Rule::NodeAffinity: return {"fails its node affinity", "fail its node affinity"};
    case Rule::Taints: return {"has a taint that it does not tolerate", "have a taint that it does not tolerate"};
    case Rule::DeclaredFeatures:
      return {"does not declare a feature that it needs", "do not declare a feature that it needs"};
    case Rule::BoundVolumes: return {"cannot reach its volumes", "cannot reach its volumes"};
    case Rule::SharedDevices: return {"cannot reach its shared devices", "cannot reach its shared devices"};
    case Rule::Resources: return {"is short of another resource", "are short of another resource"};
    case Rule::HostPorts: return {"has its host port in use", "have its host port in use"};
    case Rule::PodAffinity: return {"fails its pod affinity", "fail its pod affinity"};
    case Rule::PodAntiAffinity: return {"fails its pod anti-affinity", "fail its pod anti-affinity"};
    case Rule::OthersAntiAffinity: return {"fails another pod's anti-affinity", "fail another pod's anti-affinity"};
    case Rule::Spread: return {"fails its topology spread", "fail its topology spread"};
    case Rule::VolumeLimits: return {"can attach no more volumes", "can attach no more volumes"};
    case Rule::NewVolumes: return {"has no storage for its new volumes", "have no storage for its new volumes"};
    case Rule::Devices: break;
  }
  return {"has too few free devices that match", "have too few free devices that match"};
}

std::string formatAmount(std::string_view resource, std::int64_t amount) {
  if (resource == "cpu") return model::formatMilli(amount);
  const bool inBytes = resource == "memory" || resource == "ephemeral-storage" || resource.starts_with("hugepages-");
  return inBytes ? model::formatBytes(amount) : std::to_string(amount);
}

std::string describeLack(const Lack& lack, const Audience& audience) {
  if (lack.resource == "pods") return "needs a pod slot; the matching nodes are at their pod limit";
  std::string text = fmt::format("needs {} {}; ", formatAmount(lack.resource, lack.needed),
                                 lack.resource == "cpu" ? "CPU" : model::printable(lack.resource));
  if (lack.mostFree == 0) return text + "none is free on a matching node";
  text += "the most free on a matching node is " + formatAmount(lack.resource, lack.mostFree);
  if (!audience.seesNode || audience.seesNode(lack.node)) text += fmt::format(" ({})", model::printable(lack.node));
  return text;
}

std::string describeNoRoom(const Shortfall& shortfall, const Audience& audience) {
  if (!shortfall.lack && shortfall.refusals.empty()) return "fits nowhere; no other node takes pods";
  std::string text = shortfall.lack ? describeLack(*shortfall.lack, audience) : "fits nowhere";
  for (const auto& [rule, nodes] : shortfall.refusals) {
    const auto [one, many] = refusalWording(rule);
    text += nodes == 1 ? fmt::format("; 1 node {}", one) : fmt::format("; {} nodes {}", nodes, many);
  }
  return text;
}

std::string describeInFull(const Shortfall& shortfall, const Audience& audience) {
  using enum Shortfall::Cause;
  const std::string subject = model::printable(shortfall.subject);
  switch (shortfall.cause) {
    case MissingObject: return fmt::format("needs {}, which is missing or being deleted", subject);
    case Pinned: return "is pinned to its node by " + subject;
    case Unsupported: return "may not fit: cannot evaluate " + subject;
    case MissingKind:
      return fmt::format("may not fit: that depends on {} objects, which are not available",
                         model::apiOf(shortfall.missingKind.value()).name);
    case Chance: return "may not fit: its neighbours decide that, and the scheduler may place them otherwise";
    case NoRoom: break;
  }
  return describeNoRoom(shortfall, audience) + (shortfall.triggeredLeftOut ? "; triggered nodes were left out" : "");
}

std::string_view describeCauseToOutsider(Shortfall::Cause cause) {
  using enum Shortfall::Cause;
  if (cause == Pinned) return "is pinned to its node";
  return cause == NoRoom || cause == MissingObject ? "fits nowhere" : "may not fit";
}

}  // namespace

std::string describeCause(const Shortfall& shortfall, const Audience& audience) {
  if (!audience.seesNamespace || audience.seesNamespace(shortfall.ns)) return describeInFull(shortfall, audience);
  return fmt::format("a pod of another namespace {}", describeCauseToOutsider(shortfall.cause));
}

}  // namespace draino::capacity
