// The format of a forecast in `draino/answer`.
#pragma once

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/plan/roll_forecast.hpp"

namespace draino::status {

/// It takes at most 10 KiB.
void writeRollForecast(kube::JsonWriter& json, const plan::RollForecast& roll);
plan::RollForecast readRollForecast(const kube::Json& json);

}  // namespace draino::status
