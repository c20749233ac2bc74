// Judges the waits that only one process can keep, as they rest on what it has just done.
#pragma once

#include "contract.hpp"

namespace draino::sim {

class Pace {
 public:
  explicit Pace(const Stage& stage) : stage_(stage) {}

  /// Each is called just before the server stores the change.
  void nodePatched(const Sender& sender, const Node& before, const Node& after);
  void evicted(const Sender& sender, const Pod& pod);

  /// A drain that has evicted a pod from a drained node rests before it goes on once more.
  Verdict checkLatePods(const View& view, const Sender& sender, const Node& node) const;
  /// Planned work waits for a fault of its namespace whose cordon the watch has not yet shown.
  Verdict checkFaultsFirst(const View& view, const Sender& sender, const Policy& policy, const Node& node) const;
  /// loadBalancerDelay passes between the label and the first eviction.
  Verdict checkLoadBalancers(const View& view, const Sender& sender, const Node& node) const;
  /// A drain that has been stuck three times rests before its next try.
  Verdict checkPostponed(const View& view, const Sender& sender, const Policy& policy, const Node& node) const;
  /// Recycled pods are drainBuffer apart.
  Verdict checkRecycling(const View& view, const Sender& sender, const Pod& pod) const;

 private:
  struct Write {
    Sender sender;
    Version version = 0;
    /// The policy of a cordon, or the UID of a pod.
    std::string subject;
  };

  /// Whether the sender made the write earlier, and has had no cause to forget it.
  bool remembers(const Sender& sender, const Write& write) const;

  const Stage& stage_;
  /// By node UID, and only while its drain lasts: the patch that called it drained, and the last eviction since.
  std::map<std::string, Write> drained_;
  std::map<std::string, Write> lateEvictions_;
  /// By node.
  std::map<std::string, Write> faultCordons_;
  std::map<std::string, Write> exclusions_;
  std::map<std::string, Write> postponements_;
  /// By namespace.
  std::map<std::string, Write> recycled_;
};

}  // namespace draino::sim
