// Deadlines and back-off.
#pragma once

#include <algorithm>
#include <optional>

#include "draino/model/time.hpp"

namespace draino::drain {

/// The earliest of several deadlines.
struct Alarm {
  std::optional<model::Instant> due;

  void by(std::optional<model::Instant> deadline) {
    if (deadline && (!due || *deadline < *due)) due = deadline;
  }
  /// True once the deadline has passed; until then, the alarm rings by it.
  bool passed(model::Instant deadline, model::Instant now) {
    if (deadline > now) by(deadline);
    return deadline <= now;
  }
};

/// `first`, doubled `times` times, up to `most`.
inline model::Duration doubled(model::Duration first, int times, model::Duration most) {
  for (; times > 0 && first < most; --times) first *= 2;
  return std::min(first, most);
}

}  // namespace draino::drain
