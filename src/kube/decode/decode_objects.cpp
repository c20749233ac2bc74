#include <openssl/evp.h>

#include "decode/decode.hpp"
#include "decode/object_fields.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "interning/bounds.hpp"
#include "interning/footprint.hpp"

namespace draino::kube {
namespace {

bool isOurAnnotation(std::string_view key) {
  return key.starts_with("draino/");
}

std::string decodeBase64(const Json& encoded) {
  const std::string_view text = encoded.view();
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int length =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL decodes the padding too, as zeros.
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  encoded.expect(length >= padding, "base64");
  bytes.resize(static_cast<std::size_t>(length - padding));
  return bytes;
}

model::Rare<model::RollControl> rollControlOf(const Json& metadata) {
  const Json text = metadata["annotations"][model::names::kRollControl];
  return text ? std::optional(decodeRollControl(text.view())) : std::nullopt;
}

model::Namespace decodeNamespace(const Json& object) {
  const Json metadata = object["metadata"];
  model::Labels labels = metadata["labels"].labels();
  const bool outline = footprint::of(labels) > bounds::kLargestNamespaceLabels;
  return {metadata["name"].nonEmptyText(), metadata["annotations"].labels(isOurAnnotation),
          outline ? model::Labels() : std::move(labels), outline, rollControlOf(metadata)};
}

model::ConfigMap decodeConfigMap(const Json& object) {
  std::vector<model::Labels::Entry> data;
  object["data"].forEachMember([&](std::string_view key, const Json& value) { data.emplace_back(key, value.view()); });
  object["binaryData"].forEachMember(
      [&](std::string_view key, const Json& value) { data.emplace_back(key, decodeBase64(value)); });
  const Json metadata = object["metadata"];
  return {.ns = metadata["namespace"].text(),
          .name = metadata["name"].nonEmptyText(),
          .uid = metadata["uid"].text(),
          .resourceVersion = metadata["resourceVersion"].text(),
          .annotations = metadata["annotations"].labels(isOurAnnotation),
          .data = model::Labels(std::move(data)),
          .rollControl = rollControlOf(metadata)};
}

model::Pdb decodeBudgetTerms(const Json& object) {
  const Json metadata = object["metadata"];
  const Json status = object["status"];
  model::Pdb budget;
  if (const Json selector = object["spec"]["selector"]) budget.selector = decodeSelector(selector);
  budget.alwaysAllowUnhealthy = object["spec"]["unhealthyPodEvictionPolicy"].view() == "AlwaysAllow";
  const bool statusLags = status["observedGeneration"].integer() < metadata["generation"].integer();
  budget.disruptionsAllowed = statusLags ? 0 : status["disruptionsAllowed"].int32();
  budget.expectedPods = statusLags ? 0 : status["expectedPods"].int32();
  budget.currentHealthy = status["currentHealthy"].int32();
  budget.desiredHealthy = status["desiredHealthy"].int32();
  status["conditions"].forEach([&](const Json& condition) {
    if (condition["type"].view() != "DisruptionAllowed" || condition["status"].view() != "False") return;
    if (condition["reason"].view() != "SyncFailed") return;
    const std::string_view message = condition["message"].view();
    budget.syncError = message.empty() ? "SyncFailed" : model::printable(message);
  });
  return budget;
}

model::Pdb decodeBudget(const Json& object) {
  auto terms = tryDecode([&] { return decodeBudgetTerms(object); });
  model::Pdb budget = terms ? std::move(*terms) : model::Pdb{.outline = true};
  if (footprint::of(budget.selector) > bounds::kLargestObject) {
    budget.selector.reset();
    budget.outline = true;
  }
  const Json metadata = object["metadata"];
  budget.ns = metadata["namespace"].text();
  budget.name = metadata["name"].nonEmptyText();
  budget.resourceVersion = metadata["resourceVersion"].text();
  return budget;
}

model::Heartbeat decodeHeartbeat(const Json& object) {
  return {object["metadata"]["name"].nonEmptyText(), object["spec"]["renewTime"].text()};
}

}  // namespace

template <>
Kind<model::Namespace> kindOf() {
  return {{.apiVersion = "v1", .kind = "Namespace", .plural = "namespaces"}, decodeNamespace};
}

template <>
Kind<model::ConfigMap> kindOf() {
  return {{.apiVersion = "v1", .kind = "ConfigMap", .plural = "configmaps", .pageSize = 250, .onlyByName = true},
          decodeConfigMap};
}

template <>
Kind<model::Pdb> kindOf() {
  return {{.apiVersion = "policy/v1", .kind = "PodDisruptionBudget", .plural = "poddisruptionbudgets"}, decodeBudget};
}

template <>
Kind<model::Heartbeat> kindOf() {
  return {{.apiVersion = "coordination.k8s.io/v1",
           .kind = "Lease",
           .plural = "leases",
           .onlyNamespace = "kube-node-lease",
           .fields = leaseFields()},
          decodeHeartbeat};
}

}  // namespace draino::kube
