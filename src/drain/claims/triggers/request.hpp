// Plans a turn for a node that has draino/request.
#pragma once

#include "claims/claim.hpp"
#include "draino/model/text.hpp"

namespace draino::drain::triggers {

inline void request(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  const model::Rare<model::DrainRequest>& asked = view.node().maintenance.request;
  if (asked && &policy == view.tracked().requestSettings.get()) {
    claim.plan("request: " + model::printable(asked->reason, 200));
  }
}

}  // namespace draino::drain::triggers
