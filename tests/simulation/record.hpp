// What the service stores on a node, read as docs/formats.md describes it and with none of the service's code.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dice.hpp"

namespace draino::sim {

enum class State : std::uint8_t { Cordoned, Draining, Blocked, Drained, Incomplete, Overridden };
enum class RepairStage : std::uint8_t { Running, Escalating, Succeeded, Failed };

struct Repair {
  /// Those that have started. The other fields are about the last.
  std::vector<std::string> actions;
  RepairStage stage = RepairStage::Running;
  std::string bootId;
};

/// `draino/record`.
struct Record {
  std::string installation;
  std::string policy;
  State state = State::Cordoned;
  std::string step;
  bool ownCordon = false;
  bool adopted = false;
  bool planned = false;
  bool quarantined = false;
  /// Tells one cordon of a node from the next.
  WallTime cordonedAt;
  std::optional<WallTime> drainStartedAt;
  std::vector<std::string> otherPolicies;
  std::vector<std::string> work;
  std::map<std::string, WallTime> askedAt;
  std::string retryFor;
  std::optional<Repair> repair;

  bool isAt(RepairStage stage) const { return repair && repair->stage == stage; }
  /// An action has started, and none has worked.
  bool awaitsRepair() const { return repair && repair->stage != RepairStage::Succeeded; }
};

/// `draino/request`.
struct DrainRequest {
  std::string id;
  std::string then;
  /// Empty for an admin's.
  std::string ns;

  std::string text() const;
  bool operator==(const DrainRequest&) const = default;
};

/// Empty for an empty text. Both throw if the text is not in the documented form.
std::optional<Record> readRecord(const std::string& text);
std::optional<DrainRequest> readRequest(const std::string& text);
/// `draino/done`.
std::map<std::string, WallTime> readDone(const std::string& text);

}  // namespace draino::sim
