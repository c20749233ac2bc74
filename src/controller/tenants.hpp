// Reads tenants' ConfigMaps, and writes their status.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "context.hpp"
#include "draino/drain/tenant.hpp"
#include "draino/drain/timed_queue.hpp"
#include "draino/policy/parse.hpp"
#include "draino/status/build.hpp"
#include "other_installation.hpp"
#include "questions.hpp"
#include "read_queue.hpp"
#include "removed_pauses.hpp"

namespace draino::controller {

/// Turns ConfigMaps into the engine's policies, and keeps each one's status up to date. Of a ConfigMap that has been
/// read it keeps only the text in force; of the rest, digests.
class Tenants {
 public:
  explicit Tenants(const Context& context) : context_(context) {}

  void replace(std::vector<model::ConfigMap> configMaps);
  void put(model::ConfigMap configMap);
  void remove(const std::string& ns);

  /// Only the leader knows of an accepted text before the annotation shows it.
  void setLeading(bool leading);
  /// Reads a slice of the first list, or else the edits whose turn has come.
  void readDue();
  /// The engine must not start before this, since no protection may be missing.
  bool firstListRead() const { return unreadOfFirstList_.empty(); }
  void reportsChanged(const std::set<std::string>& namespaces);
  void writeDue();
  std::optional<model::Instant> nextRead() const;
  std::optional<model::Instant> nextWrite() const;

  /// By namespace, whether the present text is accepted.
  std::map<std::string, bool> verdicts() const;

 private:
  /// What a namespace's edits have cost. It outlasts the ConfigMap, so that making one anew is no way round it.
  struct Pace {
    model::Instant nextRead;
    model::Duration lastRead{};
    /// Each edit pushes this further ahead.
    model::Instant calmAt;
  };

  /// Digests of the parts of the ConfigMap as last seen.
  struct Seen {
    std::string text;
    std::string status;
    std::string verdict;
    /// Empty without the annotation.
    std::string lastAccepted;
    bool anyStatus = false;
  };

  struct Tenant {
    std::string ns;
    std::string uid;
    std::string resourceVersion;
    Seen seen;
    /// The other installation that its status names, if any.
    std::optional<kube::Installation> statusWriter;
    std::shared_ptr<OtherInstallation> other;

    bool unread = false;
    bool everRead = false;
    /// These two are held only until the next read: a new text, and a `draino/last-accepted` that may be needed.
    std::optional<policy::ConfigText> edit;
    std::optional<std::string> fallback;
    model::Rare<model::RollControl> rollControl;
    /// It is in force, and has yet to be written back.
    bool lostRollControl = false;
    bool lacksTrigger = false;
    status::Verdict verdict;
    /// As of the last status that this process built.
    bool namesRefusedAction = false;
    std::optional<std::string> acceptedText;
    /// This process accepted `acceptedText` in its present term as leader.
    bool acceptedAsLeader = false;
    Pace pace;

    /// The tenant itself is a cause of the next write.
    bool editedByTenant = false;
    bool writing = false;
    int failedWrites = 0;
    model::Instant nextWrite;
    /// The digest of the status last sent.
    std::string sentStatus;
    /// The version that the last successful write was based on. While the cache still has it, the write is not in it.
    std::string writtenOver;

    bool foreign() const { return other && other->live(); }
  };

  void take(const model::ConfigMap& configMap);
  // Each of these four says whether the tenant must be read again.
  static bool takeText(Tenant& tenant, const model::ConfigMap& configMap);
  static bool takeLastAccepted(Tenant& tenant, const model::ConfigMap& configMap);
  bool takeStatus(Tenant& tenant, const model::ConfigMap& configMap) const;
  static bool takeRollControl(Tenant& tenant, const model::ConfigMap& configMap);
  void scheduleRead(Tenant& tenant);
  void read(Tenant& tenant);
  drain::TenantConfig parse(Tenant& tenant) const;
  void logVerdict(const Tenant& tenant, std::size_t policies);
  std::shared_ptr<OtherInstallation> track(const kube::Installation& installation, bool prompt);
  /// It has edited so much of late that it shares its log lines, writes and events with all others that have.
  bool isRestless(const Pace& pace) const;
  bool mayLog(const Pace& pace);
  void write(Tenant& tenant);
  void written(const std::string& ns, const std::string& uid, const std::string& basis, const model::Outcome& outcome);

  const Context& context_;
  Questions questions_{context_};
  drain::RateLimit restlessLogs_{5};
  drain::RateLimit restlessWrites_{10};
  drain::RateLimit leaseReads_{5};
  std::map<std::string, Tenant> tenants_;
  /// Of ConfigMaps that were just deleted.
  std::map<std::string, Pace> resting_;
  RemovedPauses removedPauses_;
  /// An edit waits first for its tenant's own `nextRead`, and then for its turn.
  drain::TimedQueue reads_;
  ReadQueue turns_;
  drain::TimedQueue writes_;
  std::set<std::string> unreadOfFirstList_;
  bool listed_ = false;
  bool leading_ = false;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
