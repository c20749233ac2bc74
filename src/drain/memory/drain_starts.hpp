// The times from which drainBuffer counts.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "draino/model/record.hpp"
#include "state/policy_set.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// Appended to a policy's id, gives the key of its last recycled pod.
inline constexpr const char* kRecycleSuffix = "+recycle";

/// Each policy's last drain start, which must outlive both the node and the leader.
class DrainStarts {
 public:
  using Starts = std::map<std::string, model::WallTime>;

  explicit DrainStarts(ChangeLog& changes) : changes_(changes) {}

  /// Keeps the later of this and the known start.
  void note(const std::string& policy, model::Moment start);
  /// Takes on the starts that an earlier leader stored.
  void inherit(const Starts& stored, model::Moment now);
  void markSaved(const Starts& stored);
  /// Forgets the starts of policies that are gone.
  void prune(const PolicySet& policies);

  std::optional<model::Moment> lastStart(const std::string& policy) const;
  /// The last start, if it is known only to this process.
  std::optional<model::Moment> unsavedStart(const std::string& policy) const;
  bool takeChanged() { return std::exchange(changed_, false); }
  /// The starts that still hold back a drain. Forgets those of policies that are gone.
  Starts toStore(const PolicySet& policies, model::Moment now);

 private:
  struct Start {
    model::Moment at;
    bool saved = false;
  };

  void markSaved(Start& start);

  ChangeLog& changes_;
  std::map<std::string, Start> starts_;
  bool changed_ = false;
};

}  // namespace draino::drain
