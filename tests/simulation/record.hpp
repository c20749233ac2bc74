// What the service stores on a node, read as docs/formats.md describes it and with none of the service's code.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dice.hpp"

namespace draino::sim {

enum class State : std::uint8_t { Cordoned, Draining, Blocked, Drained, Incomplete, Overridden };
enum class RepairStage : std::uint8_t { Running, Withdrawn, Escalating, Succeeded, Failed };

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
  std::string quarantinedFor;
  /// The cordon is for a provider's notice.
  bool notice = false;
  std::optional<Repair> repair;

  bool isAt(RepairStage stage) const { return repair && repair->stage == stage; }
  /// An action has started, and none has worked.
  bool awaitsRepair() const { return repair && repair->stage != RepairStage::Succeeded; }
};

enum class TurnStage : std::uint8_t { Taken, Acting, Settling, Done, Failed, Skipped, Postponed };

/// An entry of `draino/turns`.
struct Turn {
  std::string installation;
  std::string policy;
  TurnStage stage = TurnStage::Taken;
  WallTime startedAt;
  std::vector<std::string> work;
  std::vector<std::string> actions;
  std::string cause;
  bool worked = false;
  bool halts = false;
  bool canary = false;
  bool excused = false;
  int timesUnwell = 0;
  int timesPostponed = 0;
  /// False for one that the service has made up from `draino/done`.
  bool witnessed = false;
  bool awaitsPods = false;
  /// Its start, while it is open.
  WallTime endedAt;

  bool isOpen() const { return stage < TurnStage::Done || (stage == TurnStage::Postponed && awaitsPods); }
  bool countsAsFailed() const { return !cause.empty() && !excused; }
  /// Empty for the platform's, and for that of an admin's request.
  std::string ns() const { return policy.find('/') == std::string::npos ? "" : policy.substr(0, policy.find('/')); }
  bool isRequest() const { return policy.ends_with("request"); }
  /// What `draino/roll-control` excuses it by.
  std::string failureId(const std::string& nodeUid) const;
};

/// `draino/handover`, as far as it is about turns.
struct StoredTurns {
  /// By the UID of the node.
  std::multimap<std::string, Turn> turns;
  int controlPlaneNodes = 0;
};

/// `draino/roll-control`, with one entry at most.
struct RollControl {
  std::string policy;
  std::string roll;
  bool paused = false;
  std::set<std::string> ignoredNamespaces;
  std::set<std::string> excused;
  bool damaged = false;

  std::string text() const;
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
std::vector<Turn> readTurns(const std::string& text);
StoredTurns readStoredTurns(const std::string& handover);
/// `draino/done`.
std::map<std::string, WallTime> readDone(const std::string& text);

}  // namespace draino::sim
