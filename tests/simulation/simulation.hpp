// Plays one seed.
#pragma once

#include <cstdint>

#include "stage.hpp"

namespace draino::sim {

/// One run: faults, then calm until all has settled, then a fresh process. The seed fixes all of it.
Result simulate(std::uint64_t seed);
/// The seed's second run: a roll through a pool of gangs and jobs.
Result simulateGangs(std::uint64_t seed);

}  // namespace draino::sim
