// Asking a running engine what a drain would do, one node at a time, with no change to the engine.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/report.hpp"
#include "draino/drain/tenant.hpp"

namespace draino::drain {

/// One thing that keeps a pod from moving.
struct Impediment {
  enum class Remedy : std::uint8_t {
    /// No setting mends it: see `advice`.
    None,
    Evict,
    ScratchVolumes,
    Surge,
    /// Its `surge` is set, but the service may not patch pods.
    PodPatch,
  };

  std::string cause;
  Remedy remedy = Remedy::None;
  std::string advice;
  /// For ScratchVolumes.
  std::vector<std::string> volumes;
  /// False if the pod is evicted all the same.
  bool stopsDrain = true;
  /// The kind that could not be read, if that is the cause.
  std::optional<model::SupportingKind> missingKind;
};

struct AuditedPod {
  capacity::PodPtr pod;
  std::vector<Impediment> impediments;
};

/// What the service does with a node, or would do next.
struct NodePreview {
  NodeReport report;
  bool cordons = false;
  bool startsDrain = false;
  /// Empty if there is no drain to come.
  std::optional<DrainPlan> drain;
};

struct PreviewState;

/// Whose view is taken, and what one node's answer leaves to make the next cheaper. The engine may change in between.
class Preview {
 public:
  enum class Reader : std::uint8_t { Admin, Tenant };

  /// With an `ns`, only its pods are judged. A tenant's answers are censored, and the work on each node is bounded.
  /// `tried` takes the place of the namespace's config.
  Preview(std::string ns, Reader reader, std::optional<TenantConfig> tried = {});
  ~Preview();

  /// The tried policies with the nodes counted so far.
  std::vector<PolicyReport> triedPolicies() const;
  /// These nodes count as triggered, or with a `request`, as having that.
  void suppose(std::set<std::string> nodes, std::optional<model::DrainRequest> request = {});
  PreviewState& state() { return *state_; }

 private:
  std::unique_ptr<PreviewState> state_;
};

}  // namespace draino::drain
