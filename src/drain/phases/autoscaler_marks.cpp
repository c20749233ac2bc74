#include "phases/autoscaler_marks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "draino/model/names.hpp"
#include "draino/model/text.hpp"

namespace draino::drain {
namespace {

bool keepsAutoscalersOff(const policy::Settings& settings, const model::Record& record) {
  if (record.state == model::NodeState::Overridden) return false;
  if (!record.repair) return record.quarantined || !record.quarantinedFor.empty();
  const policy::Action* action = settings.action(record.repair->actions.back());
  return action == nullptr || action->until != policy::Action::Until::Gone;
}

bool isMarkOfAnAction(const policy::Settings& settings, std::string_view key) {
  return std::ranges::any_of(settings.actions, [&](const policy::Action& action) { return action.annotate.has(key); });
}

}  // namespace

// Which are the service's own is read from the node, so they come off although the record is gone.
std::map<std::string, std::optional<std::string>> changesOfAutoscalerMarks(const NodeView& view,
                                                                           const model::Record* record) {
  namespace names = model::names;
  const model::Labels& present = view.node().maintenance.autoscalerMarks;
  const std::string* stored = present.find(names::kOwnAutoscalerMarks);
  const bool wanted = record != nullptr && keepsAutoscalersOff(view.settings(), *record);
  if (!wanted && stored == nullptr) return {};

  const std::string before = stored == nullptr ? "" : *stored;
  const auto listed = model::split(before, ',');
  std::map<std::string, std::optional<std::string>> changes;
  std::vector<std::string_view> own;
  for (const std::string_view key : names::kAutoscalerMarks) {
    const bool wasSet = std::ranges::count(listed, key) > 0;
    if (!wanted) {
      if (wasSet && present.has(key, "true")) changes[std::string(key)].reset();
    } else if (wasSet) {
      // One that a person has taken off stays off, and one that they have changed is theirs.
      if (!present.has(key) || present.has(key, "true")) own.push_back(key);
    } else if (!present.has(key) && !isMarkOfAnAction(view.settings(), key)) {
      changes[std::string(key)] = "true";
      own.push_back(key);
    }
  }
  std::string after = fmt::format("{}", fmt::join(own, ","));
  if (after.empty() ? stored != nullptr : after != before) {
    changes[std::string(names::kOwnAutoscalerMarks)] = after.empty() ? std::nullopt : std::optional(std::move(after));
  }
  return changes;
}

}  // namespace draino::drain
