#pragma once

#include <map>
#include <optional>
#include <string>

#include "draino/model/record.hpp"
#include "rulebook.hpp"

namespace draino::drain {

/// Appended to a policy's id, gives the key of its last recycled pod.
inline constexpr const char* kRecycleSuffix = "+recycle";

/// Each policy's last drain start, which must outlive both the node and the leader.
class Spacing {
 public:
  using Starts = std::map<std::string, model::WallTime>;

  /// Keeps the later of this and the known start.
  void note(const std::string& policy, model::Moment start);
  /// Takes on the starts that an earlier leader stored.
  void inherit(const Starts& stored, model::Moment now);
  void markSaved(const Starts& stored);
  /// Forgets the starts of policies that are gone.
  void prune(const Rulebook& rules);

  std::optional<model::Moment> lastStart(const std::string& policy) const;
  /// True while a start that still holds back the policy's next drain is known only to this process.
  bool awaitsSaving(const Rule& rule, model::Moment now) const;
  bool takeChanged() { return std::exchange(changed_, false); }
  /// The starts that still hold back a drain. Forgets those of policies that are gone.
  Starts toStore(const Rulebook& rules, model::Moment now);

 private:
  struct Start {
    model::Moment at;
    bool saved = false;
  };

  std::map<std::string, Start> starts_;
  bool changed_ = false;
};

}  // namespace draino::drain
