// Sends patches of pods.
#pragma once

#include <map>
#include <set>
#include <string>

#include "draino/drain/actions.hpp"
#include "writers/evictor.hpp"

namespace draino::drain {

/// The one way in which a pod is patched. Surges and handshakes say what to begin; this alone says what to take back,
/// from the pods as they are, so nothing that a crash or a forgery has left on a pod is forgotten.
class PodPatcher {
 public:
  PodPatcher(ServiceState& service, const Evictor& evictor, Actions& outbox)
      : service_(service), evictor_(evictor), outbox_(outbox) {}

  /// Sends a preparation's patch, if its time has come.
  void begin(const NodeView& view, model::PodPatch patch);
  /// Lines the pod up if it has an annotation that is to go. `wakeups` gets all that could change the answer.
  void review(const PodPtr& pod, Wakeups& wakeups);
  /// Sends what is lined up, a few at a time for each namespace.
  void sendTakeBacks();
  bool isStillTakenBack(const model::PodPatch& patch) const;
  void finished(const model::PodPatch& patch, const model::Outcome& outcome);

 private:
  struct TakeBack {
    model::PodPatch patch;
    /// Set if it is for a surge that ran out of time.
    std::optional<PodWrites::Timeout> timeout;
  };

  struct Line {
    /// By UID.
    std::map<std::string, PodPtr> waiting;
    std::size_t inFlight = 0;
  };

  /// Empty unless a drain, a cordon or recyclePods still means to evict the pod.
  std::optional<PodVerdict> stillToBeEvicted(const NodeView& view, const PodPtr& pod) const;
  std::optional<TakeBack> takeBackOf(const PodPtr& pod, Wakeups& wakeups) const;
  void send(model::PodPatch patch);
  void tell(Notice::Kind kind, const model::Pod& pod, std::string message);
  model::Instant now() const { return service_.cluster.now().steady; }

  ServiceState& service_;
  const Evictor& evictor_;
  Actions& outbox_;
  /// By namespace.
  std::map<std::string, Line> lines_;
  std::set<std::string> mayAdvance_;
};

}  // namespace draino::drain
