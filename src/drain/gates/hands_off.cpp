#include <fmt/format.h>

#include "draino/model/text.hpp"
#include "gates/gates.hpp"

namespace draino::drain {

std::optional<Reason> handsOff(const NodeView& view) {
  const model::Node& node = view.node();
  if (!node.recordError.empty()) {
    return Reason{Why::DamagedRecord, fmt::format("draino/record cannot be read ({}); remove it to start afresh",
                                                  model::printable(node.recordError))};
  }
  if (node.record && view.record() == nullptr) {
    const std::string& ns = node.record->installationNamespace;
    const std::string lease = (ns.empty() ? "" : ns + '/') + node.record->installation;
    return Reason{Why::ForeignRecord,
                  fmt::format("another installation ({}) has this node", model::printable(lease, 128))};
  }
  if (node.ignored) return Reason{Why::Ignored, "the node has draino/ignore=true"};
  if (const model::Taint* taint = node.autoscalersTaint()) {
    return Reason{Why::Autoscaler, fmt::format("an autoscaler is removing the node (taint {})", taint->key)};
  }
  return std::nullopt;
}

}  // namespace draino::drain
