// Picks the node for one pod, or explains why there is none.
#pragma once

#include <optional>

#include "rules.hpp"

namespace draino::capacity {

/// The offer of the node that has the most room, among those that fit. One that is certain beats one that is in doubt,
/// and a tie goes to the first name.
std::optional<Offer> chooseOffer(const Applicant& applicant);

/// Why no node made an offer.
Shortfall explainRefusals(const Applicant& applicant);

}  // namespace draino::capacity
