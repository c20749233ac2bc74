#pragma once

#include "draino/model/text.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain::triggers {

inline void request(const NodeView& view, const BoundPolicy& policy, TriggerResult& result) {
  const model::Rare<model::DrainRequest>& asked = view.node().maintenance.request;
  if (asked && &policy == view.tracked().requester.get()) {
    result.plan("request: " + model::printable(asked->reason, 200));
  }
}

}  // namespace draino::drain::triggers
