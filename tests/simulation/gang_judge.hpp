// Judges a roll through a pool of gangs and jobs by docs/gangs.md.
#pragma once

#include <map>
#include <string>
#include "gang_pool.hpp"
#include "judge.hpp"

namespace draino::sim {

/// What others did counts once the writer's watch has delivered it.
class GangJudge final : public Judge {
 public:
  GangJudge(Stage& stage, GangPool& pool) : stage_(stage), pool_(pool) {}

  void patchSent(const Sender& /*sender*/, std::string_view /*what*/) override { lastActionAt_ = stage_.now(); }
  void leaseStored(const Sender& sender, const Lease& /*lease*/) override { leader_ = sender.replica; }
  void nodePatched(const Sender& sender, const Node& before, Node& after) override;
  void evicted(const Sender& sender, const Pod& pod, const Eviction& eviction) override;

  /// Once all is quiet. `disturbed` is whether a node has had a fault, a gang has crashed or a person has stepped in.
  Verdict checkEnd(bool disturbed) const;
  Instant lastActionAt() const { return lastActionAt_; }

 private:
  Verdict checkLimits(const Sender& sender, const Node& before, const Node& after) const;
  Verdict checkTimeToFinish(const Pod& pod, const Record& record) const;
  Verdict checkCordonedWhole(const Sender& sender, const Batch& gang, const Objects<Node>& seen) const;
  Verdict checkOtherGroups(const Sender& sender, const Batch& group) const;

  Stage& stage_;
  GangPool& pool_;
  std::string leader_;
  /// By node, the replica that last patched it.
  std::map<std::string, std::string> patchedBy_;
  Instant lastActionAt_;
};

}  // namespace draino::sim
