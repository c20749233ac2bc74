// Plans the drain of a node that its provider will take away.
#pragma once

#include "claims/claim.hpp"
#include "claims/provider_notice.hpp"

namespace draino::drain::triggers {

inline void notice(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  if (!policy.spec->notices) return;
  ProviderNotice found = noticeOn(view.node());
  if (!found.text.empty()) claim.plan("notice: " + found.text);
  // A slip in a new time must not put a node back that is about to go.
  if (!found.error.empty()) claim.pend(std::move(found.error));
}

}  // namespace draino::drain::triggers
