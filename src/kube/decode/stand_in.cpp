#include "draino/kube/stand_in.hpp"

#include "draino/kube/json.hpp"
#include "draino/model/names.hpp"

namespace draino::kube {
namespace {

model::Labels labelsIfReadable(const Json& labels, bool (*keep)(std::string_view key) = nullptr) {
  auto read = tryDecode([&] { return labels.labels(keep); });
  return read ? std::move(*read) : model::Labels();
}

model::Labels ownAnnotationsIfReadable(const Json& metadata) {
  return labelsIfReadable(metadata["annotations"], [](std::string_view key) { return key.starts_with("draino/"); });
}

model::Node nodeStandIn(const Json& object) {
  const Json metadata = object["metadata"];
  return {.name = metadata["name"].nonEmptyText(),
          .uid = metadata["uid"].text(),
          .resourceVersion = metadata["resourceVersion"].text(),
          .labels = labelsIfReadable(metadata["labels"]),
          .unschedulable = true,
          .ignored = true};
}

model::Namespace namespaceStandIn(const Json& object) {
  const Json metadata = object["metadata"];
  model::Namespace ns{.name = metadata["name"].nonEmptyText(),
                      .annotations = ownAnnotationsIfReadable(metadata),
                      .labels = labelsIfReadable(metadata["labels"])};
  ns.annotations.set(std::string(model::names::kPaused), "true");
  return ns;
}

model::ConfigMap configMapStandIn(const Json& object) {
  const Json metadata = object["metadata"];
  return {.ns = metadata["namespace"].text(),
          .name = metadata["name"].nonEmptyText(),
          .uid = metadata["uid"].text(),
          .resourceVersion = metadata["resourceVersion"].text(),
          .annotations = ownAnnotationsIfReadable(metadata)};
}

model::Heartbeat heartbeatStandIn(const Json& object) {
  const Json metadata = object["metadata"];
  return {metadata["name"].nonEmptyText(), metadata["resourceVersion"].nonEmptyText()};
}

template <class T>
Kind<T> kindWith(T (*standIn)(const Json&)) {
  Kind<T> kind = kindOf<T>();
  kind.standIn = standIn;
  return kind;
}

}  // namespace

template <>
Kind<model::Node> withStandIns() {
  return kindWith(nodeStandIn);
}

template <>
Kind<model::Namespace> withStandIns() {
  return kindWith(namespaceStandIn);
}

template <>
Kind<model::ConfigMap> withStandIns() {
  return kindWith(configMapStandIn);
}

template <>
Kind<model::Heartbeat> withStandIns() {
  return kindWith(heartbeatStandIn);
}

}  // namespace draino::kube
