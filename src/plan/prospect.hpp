#pragma once

#include "draino/drain/survey.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// In the same words as a node of an offline run.
NodeForecast forecastOf(drain::Prospect prospect);

}  // namespace draino::plan
