// Makes the service's writes to the API server.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "draino/kube/client.hpp"
#include "draino/kube/lifetime.hpp"
#include "draino/model/labels.hpp"
#include "draino/model/node.hpp"
#include "draino/model/outcome.hpp"
#include "draino/model/pod.hpp"

namespace draino::kube {

/// The object that a write is about.
struct Subject {
  enum class Kind : std::uint8_t { Node, ConfigMap, Pod };

  Kind kind = Kind::Node;
  /// A node needs only its name.
  std::string ns;
  std::string name;
  std::string uid;
};

struct Event {
  Subject subject;
  std::string reason;
  /// Made printable, and cut to about 1 KiB.
  std::string message;
  bool warning = false;
  /// For a node's event: the tenant that caused it, whose turn and room in the queue it uses.
  std::string tenant;
};

struct WriterOptions {
  /// Asked just before every write is sent, such as Elector::mayWrite. If it says no, the outcome is Withdrawn.
  StillWanted mayWrite;
  /// For the names of events. Give each process its own.
  std::uint64_t seed = 0;
  /// An admission webhook may take 30 s. The API server ends a write 34 s after it has left the server's own queue.
  model::Duration timeout = std::chrono::seconds(40);
};

/// The service's writes. Each is safe to repeat, and calls `done` (which may be empty) once, later, on the executor.
/// One that could not be sent, that the server throttled, or that a webhook denied with any status, is Refused.
/// Destroying the writer withdraws what is queued.
class Writer {
 public:
  using Done = std::function<void(model::Outcome)>;

  Writer(Client& client, WriterOptions options);

  void patchNode(const model::NodePatch& patch, Done done, StillWanted stillWanted = {});
  /// Conflict if the UID differs.
  void deleteNode(const std::string& node, const std::string& uid, Done done, StillWanted stillWanted);
  /// A write to a kind that only the flags name: see remediation.hpp.
  void send(Request request, Done done);
  /// Sets those that are not empty, if the node is still at `resourceVersion`.
  void setNodeConditions(const std::string& node, const std::string& resourceVersion,
                         const model::DrainConditions& conditions, Done done);
  void removeNodeConditions(const std::string& node, const std::vector<std::string>& types, Done done);
  void patchPod(const model::PodPatch& patch, Done done, StillWanted stillWanted = {});
  void evict(const model::Eviction& eviction, Done done, StillWanted stillWanted = {});
  /// Sets these annotations and leaves the others. Conflict if the UID differs. Two calls may overtake each other.
  void annotateConfigMap(const std::string& ns, const std::string& name, const std::string& uid,
                         const model::Labels& annotations, Done done, StillWanted stillWanted = {});
  void recordEvent(const Event& event, Done done = {});

 private:
  using Interpret = model::Outcome (*)(const Reply&);

  void refuseUnconditional(std::string_view resource, Done done);
  void write(Request request, Interpret interpret, Done done);

  Client& client_;
  WriterOptions options_;
  std::uint64_t events_ = 0;
  Lifetime lifetime_;
};

}  // namespace draino::kube
