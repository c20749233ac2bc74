// Reads from a node that its provider will take it away, and when.
#pragma once

#include <optional>
#include <string>

#include "view/node_view.hpp"

namespace draino::drain {

/// How long a notice that gives no time is taken to leave, from when it is acted on. A spot instance has as long.
inline constexpr model::Duration kTimeOfUntimedNotice = std::chrono::minutes(2);

/// All of a node's marks, taken together.
struct ProviderNotice {
  /// Empty if there is none. It changes with each new notice.
  std::string text;
  /// The earliest time that a mark gives.
  std::optional<model::WallTime> deadline;
  /// A mark gives none, as its event is about to begin or has begun.
  bool untimed = false;
  /// Why the time of a mark cannot be read. That mark does not count.
  std::string error;
};

ProviderNotice noticeOn(const model::Node& node);

/// By when the node must be empty. For one that has no notice, that is never.
model::WallTime deadlineOf(const NodeView& view);

/// Has the record say which notice it is for.
void recordNotice(const NodeView& view, model::Record& record);

}  // namespace draino::drain
