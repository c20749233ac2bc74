#include "status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "draino/kube/json_writer.hpp"
#include "draino/model/text.hpp"

namespace draino::controller {
namespace {

constexpr int kStatusVersion = 1;
constexpr std::size_t kMostFindings = 20;
constexpr std::size_t kMostNodesPerPolicy = 50;
constexpr std::size_t kMostFindingBytes = 600;
constexpr std::size_t kMostReasonBytes = 2000;
constexpr std::size_t kMostStatusBytes = std::size_t{96} * 1024;

void writeFindings(kube::JsonWriter& json, std::string_view name, std::vector<std::string> texts,
                   const Findings& findings) {
  const std::size_t count = texts.size() + findings.count;
  for (std::string& text : texts) text = model::printable(text, kMostFindingBytes);
  texts.insert(texts.end(), findings.first.begin(), findings.first.end());
  json.beginArray(name);
  for (std::size_t index = 0; index < std::min(texts.size(), kMostFindings); ++index) {
    json.value(texts[index]);
  }
  if (count > kMostFindings) json.value(fmt::format("and {} more", count - kMostFindings));
  json.endArray();
}

/// Those that need a person come first, since the list may be cut.
int urgency(const drain::NodeReport* node) {
  if (node->state == model::NodeState::Blocked || node->state == model::NodeState::Incomplete) return 0;
  if (node->state == model::NodeState::Draining) return 1;
  return node->state ? 2 : 3;
}

void writePolicy(kube::JsonWriter& json, const std::string& ns, const drain::PolicyReport& policy) {
  json.beginObject().field("name", policy.name);
  json.field("selectedNodes", policy.selectedNodes).field("outsideGrant", policy.outsideGrant);
  std::vector<const drain::NodeReport*> nodes;
  nodes.reserve(policy.nodes.size());
  for (const drain::NodeReport& node : policy.nodes) nodes.push_back(&node);
  std::ranges::stable_sort(nodes, {}, urgency);
  json.beginArray("nodes");
  std::size_t listed = 0;
  for (; listed < std::min(nodes.size(), kMostNodesPerPolicy) && json.text().size() < kMostStatusBytes; ++listed) {
    const drain::NodeReport& node = *nodes[listed];
    json.beginObject().field("name", node.name).field("state", node.stateName());
    json.field("reason", model::printable(node.describe(ns), kMostReasonBytes));
    const auto others = std::ranges::count_if(node.pods, [&](const drain::PodReport& pod) { return pod.ns != ns; });
    if (others > 0) json.field("otherPods", others);
    json.endObject();
  }
  json.endArray();
  if (listed < nodes.size()) json.field("moreNodes", nodes.size() - listed);
  if (!policy.recycling.empty()) json.field("recycling", model::printable(policy.recycling, kMostFindingBytes));
  json.endObject();
}

}  // namespace

Findings Findings::of(const std::vector<policy::Diagnostic>& diagnostics) {
  Findings findings{.count = diagnostics.size()};
  for (std::size_t index = 0; index < std::min(diagnostics.size(), kMostFindings); ++index) {
    findings.first.push_back(model::printable(diagnostics[index].text(), kMostFindingBytes));
  }
  return findings;
}

std::string renderStatus(const std::string& ns, const Verdict& verdict, const drain::TenantReport& report,
                         const policy::Settings& settings) {
  kube::JsonWriter json;
  json.beginObject().field("version", kStatusVersion).field("accepted", verdict.accepted());
  writeFindings(json, "errors", {}, verdict.errors);
  writeFindings(json, "warnings", report.problems, verdict.warnings);
  json.beginArray("configs");
  for (const drain::PolicyReport& policy : report.policies) writePolicy(json, ns, policy);
  json.endArray();
  json.beginObject("installation").field("namespace", settings.ownNamespace).field("name", settings.installation);
  return json.endObject().endObject().take();
}

std::string_view verdictOf(std::string_view status) {
  return status.substr(0, status.find(R"(,"warnings":)"));
}

}  // namespace draino::controller
