// The part of `draino/answer` that is for `drainoctl roll`.
#pragma once

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/plan/answerer.hpp"

namespace draino::status {

/// For an answer that has `work`. The turns that do not fit are left to the next page.
kube::JsonWriter& writeWorkAnswer(kube::JsonWriter& json, const plan::Answer& answer);
plan::Answer readWorkAnswer(const kube::Json& json);

}  // namespace draino::status
