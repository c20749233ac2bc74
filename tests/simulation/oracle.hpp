// Judges each write by the documented rules, with no knowledge of the code that made it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "contract.hpp"
#include "judge.hpp"
#include "pace.hpp"
#include "turn_judge.hpp"
#include "wave_judge.hpp"

namespace draino::sim {

inline constexpr const char* kShortOfTime = "pace: a notice may be short of time";
inline constexpr const char* kUndone = "a restore of etcd undid the earlier write";

/// Judges every write. What others did counts once the writer's watch has delivered it; what the writer's own
/// installation did counts at once.
class Oracle final : public Judge {
 public:
  explicit Oracle(Stage& stage) : stage_(stage) {}

  void writeSent(const Sender& sender) override;
  void patchSent(const Sender& sender, std::string_view what) override;
  void evictionSent(const Sender& sender, const Eviction& eviction) override;
  void callSent(const Sender& sender, const std::string& node, const std::string& action) override;
  void statusSent(const Sender& sender, const std::string& ns, const std::string& status) override;

  void leaseStored(const Sender& sender, const Lease& lease) override;
  void nodePatched(const Sender& sender, const Node& before, Node& after) override;
  void nodeDeleted(const Node& node) override {
    turns_.nodeDeleted(node);
    waves_.nodeDeleted(node);
  }
  void remediationMade(const Sender& sender, const Remediation& remediation) override;
  void podPatched(const Sender& sender, const Pod& before, Pod& after) override;
  void podPatchDenied(const Sender& sender, const Pod& pod) override;
  void evicted(const Sender& sender, const Pod& pod, const Eviction& eviction) override;

  /// Of any write but a Lease's.
  Instant lastWriteAt() const { return lastWriteAt_; }
  /// Of a patch of a node or pod, or an eviction.
  Instant lastActionAt() const { return lastActionAt_; }

 private:
  struct Term {
    std::string leader;
    Instant deadline;
    /// The true version of the write that began or renewed it.
    Version storedIn = 0;
  };

  struct Patch {
    Sender sender;
    Version version = 0;
    /// It came from an earlier leader, perhaps after the present one had listed the nodes.
    bool straggler = false;
  };

  struct DrainStart {
    Patch patch;
    std::string node;
    const Edit* edit = nullptr;
    bool evictedAny = false;
  };

  struct Bucket {
    double tokens = 0;
    Instant filledAt;
  };

  /// Passes if any one of the views does.
  Verdict inAnyView(const std::vector<View>& views, const std::function<Verdict(const View&)>& check);
  Verdict checkFreshness(const Sender& sender) const;
  Verdict checkRate(const Sender& sender);
  Verdict checkEviction(const View& view, const Sender& sender, const Eviction& eviction) const;
  /// Surge and handshake, before an eviction.
  Verdict checkOwnersWishes(const View& view, const Sender& sender, const Pod& pod) const;
  /// Planned work keeps to a workload's rollout, and surges where that spares it an outage. The server keeps budgets.
  Verdict checkWorkloadKeptUp(const View& view, const Sender& sender, const Pod& pod) const;
  void detached(const Sender& sender, const Pod& before, Pod& after);
  void asked(const Sender& sender, const Pod& before, Pod& after);
  Verdict checkCordonOwner(const Sender& sender, const Node& before, const Node& after) const;
  Verdict checkStep(const View& view, const Patch& patch, const Node& before, const Node& after) const;
  Verdict checkLimits(const View& view, const Patch& patch, const Policy& policy, const Node& before,
                      const Node& after) const;
  Verdict checkPlannedStart(const View& view, const Patch& patch, const Policy& policy, const Node& before,
                            const Node& after) const;
  Verdict checkHalt(const View& view, const Patch& patch, const Policy& policy, const Node& node,
                    const char* invariant) const;
  /// What the owners of the node's pool, and the control plane, ask of a turn or its action.
  Verdict checkNeighbours(const View& view, const Patch& patch, const Policy& policy, const Node& node) const;
  /// What the start of planned work, and of its action, leaves to faults.
  Verdict checkRoomForFaults(const View& view, const Patch& patch, const Policy& policy, const Node& node) const;
  /// The cluster's and the namespace's slots, with the nodes whose actions run.
  Verdict checkSharedSlots(const View& view, const Patch& patch, const Policy& policy, const Node& node,
                           const char* invariant) const;
  /// The slot, halt, alerts and window of an action.
  Verdict checkActionStart(const View& view, const Patch& patch, const Node& before, const Node& after) const;
  /// A request or a release that the service writes for a tenant.
  Verdict checkForTenant(const View& view, const Node& before, const Node& after) const;
  /// The start and the end of actions, and the marks that go with them.
  Verdict checkRepair(const std::vector<View>& views, const Patch& patch, const Node& before, const Node& after);
  Verdict checkBuffer(const View& view, const Sender& sender, const Policy& policy) const;
  /// The other nodes that pass `test` now, and either did in the view or were last patched by the installation.
  std::vector<const Node*> counted(const View& view, const Patch& patch, const Node& node,
                                   const std::function<bool(const Node&)>& test) const;

  Stage& stage_;
  Pace pace_{stage_};
  TurnJudge turns_{stage_};
  WaveJudge waves_{stage_};
  /// By installation.
  std::map<std::string, Term> terms_;
  /// By installation, the term that a restore of etcd took out of the Lease. A new process cannot know of it.
  std::map<std::string, Term> undoneTerms_;
  /// By node.
  std::map<std::string, Patch> lastPatches_;
  /// By installation and policy.
  std::map<std::pair<std::string, std::string>, DrainStart> lastStarts_;
  /// By pod UID, with its Deployment's maxSurge then.
  std::map<std::string, std::pair<Patch, int>> lastDetaches_;
  /// By pod UID.
  std::map<std::string, Patch> evictions_;
  /// By node UID, cordon and action: the version in which it ran.
  std::map<std::string, Version> ranOnce_;
  /// The UIDs of the pods whose wait a pause has ended. Each has its whole time again.
  std::set<std::string> askedBeforePause_;
  /// By replica.
  std::map<std::string, Bucket> buckets_;
  /// Of all leaders so far. A stored time may come from any of them.
  Duration slowestClock_ = Duration::max();
  Duration fastestClock_ = Duration::min();
  Instant lastWriteAt_;
  Instant lastActionAt_;
};

/// What must be the policy's cause to act.
enum class Cause : std::uint8_t { Any, Fault, Planned, Notice };

inline Cause causeIn(const Record& record) {
  if (record.notice) return Cause::Notice;
  return record.planned ? Cause::Planned : Cause::Fault;
}

/// Whether the policy may act on the node at all: grant, trigger and pause.
Verdict checkMandate(const View& view, const Sender& sender, const Policy* policy, const Node& node, Cause cause);
/// Whether a drain, recycling or surgeOnCordon may move the pod. With no grace period, it is only being prepared.
Verdict checkMayMove(const View& view, const Sender& sender, const Pod& pod, std::optional<Duration> grace);
bool startsDrain(const Node& before, const Node& after);

}  // namespace draino::sim
