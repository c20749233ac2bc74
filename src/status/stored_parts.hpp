// Helpers for reading the stored status, questions and answers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "draino/drain/report.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"

/// What the annotations' readers share.
namespace draino::status {

inline std::size_t readCount(const kube::Json& value) {
  return static_cast<std::size_t>(std::max<std::int64_t>(value.integer(), 0));
}

/// A word that a later release has added reads as the first choice.
template <class Enum>
Enum readWord(const kube::Json& value, std::initializer_list<Enum> choices) {
  const auto found = std::ranges::find(choices, value.view(), [](Enum each) { return toString(each); });
  return found == choices.end() ? *choices.begin() : *found;
}

inline drain::PodAction readPodAction(const kube::Json& value) {
  using drain::PodAction;
  return readWord(value, {PodAction::Wait, PodAction::Evict, PodAction::Leave});
}

/// As many as fit before the text has `mostBytes`. Returns how many are left out.
std::size_t writeGangs(kube::JsonWriter& json, const std::vector<drain::GangReport>& gangs, std::size_t mostBytes);
drain::GangReport readGang(const kube::Json& json);

/// Writes nothing if there is no `work`.
void writeWork(kube::JsonWriter& json, std::string_view name, const std::string& policy,
               const std::optional<drain::RollReport>& work, const std::string& hold = {});
std::optional<drain::RollReport> readWork(const kube::Json& json);

}  // namespace draino::status
