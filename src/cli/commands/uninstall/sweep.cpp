#include "commands/uninstall/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>

#include "commands/uninstall/left_policies.hpp"
#include "commands/uninstall/node_cleanup.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/kube/maintenance_lease.hpp"
#include "draino/kube/remediation.hpp"
#include "draino/model/names.hpp"
#include "draino/status/installation.hpp"

namespace draino::cli {
namespace {

using Fate = SweptItem::Fate;

constexpr int kMostSweepRounds = 10;

/// A surge has taken it from its ReplicaSet, and only the damaged annotation said from which.
bool isStrandedBySurge(const model::Pod& pod) {
  const std::string& kind = pod.shape->controllerKind;
  return !pod.shape->detachment && pod.annotations.has(model::names::kDetached) &&
         (kind == "Deployment" || (kind.empty() && !pod.labels->has(model::names::kPodTemplateHash)));
}

std::string nameOf(const model::ConfigMap& configMap) {
  return fmt::format("configmap/{}/{}", configMap.ns, configMap.name);
}

class Sweep {
 public:
  Sweep(Source& source, const UninstallTarget& target, SweepOptions options)
      : source_(source),
        service_(target.service),
        settings_(target.service.settings),
        rules_{settings_, target.others.empty(), options.force},
        dryRun_(options.dryRun) {}

  std::vector<SweptItem> run() && {
    // Pods come before nodes, whose records say whose handshakes they have.
    for (const Step step :
         {&Sweep::readPolicies, &Sweep::pauseRolls, &Sweep::readNodes, &Sweep::sweepPods, &Sweep::sweepNodes,
          &Sweep::sweepRemediations, &Sweep::sweepMaintenanceLeases, &Sweep::sweepConfigMaps, &Sweep::sweepLeases}) {
      const std::optional<model::Error> fault = repeatWhileConflicts(step);
      if (!fault) continue;
      items_.push_back({Fate::Failed, "", "all that comes after", fault->message});
      break;
    }
    return std::move(items_);
  }

 private:
  using Fault = std::optional<model::Error>;
  using Step = Fault (Sweep::*)();

  Fault repeatWhileConflicts(Step step) {
    for (round_ = 1;; ++round_) {
      if (Fault fault = dryRun_ ? Fault() : requireSameLease(source_, service_)) return fault;
      conflicted_ = false;
      standing_.clear();
      Fault fault = (this->*step)();
      if (!fault && conflicted_) continue;
      std::ranges::move(standing_, std::back_inserter(items_));
      return fault;
    }
  }

  /// False if the object is not known to be as the write would leave it.
  bool remove(const std::string& object, std::string what, const std::function<model::Outcome()>& write) {
    return change({Fate::Removed, object, std::move(what)}, write);
  }

  bool change(SweptItem item, const std::function<model::Outcome()>& write) {
    using enum model::Outcome::Kind;
    const model::Outcome outcome = dryRun_ ? model::Outcome() : write();
    if (outcome.kind == Done) {
      items_.push_back(std::move(item));
    } else if (outcome.kind == Conflict && round_ < kMostSweepRounds) {
      conflicted_ = true;
    } else if (outcome.kind != Gone) {
      standing_.push_back({Fate::Failed, std::move(item.object), std::move(item.what), outcome.message});
    }
    return outcome.kind == Done;
  }

  void keep(const std::string& object, Leftover leftover) {
    standing_.push_back(
        {leftover.foreign ? Fate::Left : Fate::Kept, object, std::move(leftover.what), std::move(leftover.reason)});
  }

  Fault readPolicies() {
    if (rules_.force) return std::nullopt;
    auto finder = FaultFinder::read(source_, service_);
    if (!finder) return finder.error();
    rules_.faults = std::move(*finder);
    return std::nullopt;
  }

  /// Before the nodes forget their turns, which they do only if no other installation is left.
  Fault pauseRolls() {
    if (!rules_.alone || settings_.configName.empty()) return std::nullopt;
    const auto listed = source_.listCluster<model::ConfigMap>({.name = settings_.configName});
    if (!listed.error.empty()) return model::Error{listed.error};
    for (const model::ConfigMap& configMap : listed.items) {
      const std::optional<model::RollControl> paused = withRollsPaused(configMap, settings_);
      if (!paused) continue;
      const std::string text = kube::encodeRollControl(*paused);
      const auto write = [&] { return source_.setAnnotations(configMap, {{model::names::kRollControl, text}}); };
      change({Fate::Paused, nameOf(configMap), "all planned work of each policy with a roll",
              "a new installation would run the roll again; take it out of the policy before drainoctl roll resume"},
             write);
    }
    if (standing_.empty()) return std::nullopt;
    return model::Error{"the nodes keep their turns until each roll is paused, or is taken out of its policy"};
  }

  Fault readNodes() {
    auto listed = source_.listCluster({}, markedNodeKind());
    if (!listed.error.empty()) return model::Error{listed.error};
    nodes_.clear();
    for (MarkedNode& marked : listed.items) nodes_[marked.node.name] = marked;
    return std::nullopt;
  }

  const model::Node* findNode(const std::string& name) const {
    const auto found = nodes_.find(name);
    return found == nodes_.end() ? nullptr : &found->second.node;
  }

  Fault sweepPods() {
    auto listed = source_.listCluster<model::Pod>();
    if (!listed.error.empty()) return model::Error{listed.error};
    for (model::Pod& pod : listed.items) {
      if (!pod.deleteBy) sweepPod(pod);
    }
    return std::nullopt;
  }

  void sweepPod(model::Pod& pod) {
    namespace names = model::names;
    using enum model::PodPatch::Kind;
    const std::string object = fmt::format("pod/{}/{}", pod.ns(), pod.name);
    const auto patch = [&](model::PodPatch::Kind kind) {
      return [&, kind] {
        model::Outcome outcome = source_.patchPod({kind, std::make_shared<const model::Pod>(pod)});
        std::from_chars(outcome.resourceVersion.data(), outcome.resourceVersion.data() + outcome.resourceVersion.size(),
                        pod.version);
        return outcome;
      };
    };
    const model::Node* node = findNode(pod.node);
    bool own = rules_.alone || (node != nullptr && node->record && settings_.wrote(*node->record));
    if (model::isDetached(pod)) {
      const model::Detachment& detachment = pod.shape->detachment.value();
      own = detachment.installation == service_.leaseName;
      if (!own) return keep(object, {"its surge", "it is of the installation " + detachment.installation, true});
      if (!remove(object, "its surge: it is back with ReplicaSet " + detachment.replicaSet, patch(Attach))) return;
    } else if (isStrandedBySurge(pod)) {
      keep(object, {"its surge",
                    "its draino/detached cannot be read, so it runs on with no ReplicaSet; delete the pod once its "
                    "replacement is ready",
                    !own && node != nullptr && node->record});
    } else if (pod.annotations.has(names::kDetached) && !own) {
      keep(object, {std::string(names::kDetached), "it may be another installation's", true});
    } else if (pod.annotations.has(names::kDetached)) {
      if (!remove(object, std::string(names::kDetached), patch(RemoveDetachment))) return;
    }
    if (!pod.annotations.has(names::kEvictionRequested) && !pod.annotations.has(names::kEvictionDeadline)) return;
    if (!own) return keep(object, {"its handshake", "it may be another installation's", true});
    remove(object, "its handshake", patch(WithdrawRequest));
  }

  Fault sweepNodes() {
    if (Fault fault = readNodes()) return fault;
    const auto now = std::chrono::floor<model::Duration>(std::chrono::system_clock::now());
    held_.clear();
    for (const auto& [name, marked] : nodes_) {
      const NodeCleanup cleanup = cleanupOf(marked, rules_, now);
      const std::string object = "node/" + name;
      const bool patched =
          cleanup.removed.empty() || remove(object, fmt::format("{}", fmt::join(cleanup.removed, ", ")),
                                            [&] { return source_.patchNode(cleanup.patch); });
      if (cleanup.held || !patched) held_.insert(name);
      if (patched && !cleanup.conditions.empty()) {
        remove(object, fmt::format("the conditions {}", fmt::join(cleanup.conditions, ", ")),
               [&, &node = name] { return source_.removeNodeConditions(node, cleanup.conditions); });
      }
      for (const Leftover& leftover : cleanup.kept) keep(object, leftover);
    }
    return std::nullopt;
  }

  /// Its repair may be going on.
  bool staysOutOfService(const std::string& name) const {
    const model::Node* node = findNode(name);
    return held_.contains(name) || (!rules_.force && node != nullptr && !node->ready());
  }

  Fault sweepRemediations() {
    std::set<std::string> kinds;
    for (const policy::Action& action : settings_.actions) {
      if (!action.create || !kinds.insert(action.create->madeKind()).second) continue;
      const policy::RemediationTemplate& from = *action.create;
      const kube::RemediationApi api(from.apiVersion, from.remediationKind(), from.ns);
      const auto listed = source_.listCluster({}, api.kind());
      if (!listed.error.empty() && listed.status != 404) return model::Error{listed.error};
      for (const model::Remediation& each : listed.items) {
        if (each.deleting || !each.repairId.starts_with(service_.leaseName + ' ')) continue;
        const std::string object = fmt::format("{}/{}/{}", api.kind().resource.plural, from.ns, each.name);
        if (staysOutOfService(each.node)) {
          keep(object, {"the remediation", "deleting it would tell its remediator that the node is well"});
        } else {
          remove(object, "the remediation",
                 [&] { return source_.write(api.remove({.uid = each.uid, .name = each.name})); });
        }
      }
    }
    return std::nullopt;
  }

  Fault sweepMaintenanceLeases() {
    const std::string& ns = settings_.maintenanceLeaseNamespace;
    if (ns.empty()) return std::nullopt;
    const kube::MaintenanceLeaseApi api(ns, service_.leaseName);
    const auto listed = source_.listCluster({}, api.kind());
    if (!listed.error.empty()) return model::Error{listed.error};
    for (const model::MaintenanceLease& lease : listed.items) {
      if (lease.node.empty() || lease.holder != service_.leaseName) continue;
      const std::string object = fmt::format("lease/{}/node-{}", ns, lease.node);
      if (staysOutOfService(lease.node)) {
        keep(object, {"the maintenance Lease",
                      "it keeps other operators off the node until " + model::formatTimestamp(lease.lapsesAt())});
      } else {
        remove(object, "the maintenance Lease", [&] {
          return source_.write(api.release({.node = lease.node, .resourceVersion = lease.resourceVersion}));
        });
      }
    }
    return std::nullopt;
  }

  Fault sweepConfigMaps() {
    namespace names = model::names;
    if (settings_.configName.empty()) return std::nullopt;
    const auto listed = source_.listCluster<model::ConfigMap>({.name = settings_.configName});
    if (!listed.error.empty()) return model::Error{listed.error};
    for (const model::ConfigMap& configMap : listed.items) {
      const auto named = status::installationNamedBy(configMap);
      if (!rules_.alone && named != kube::Installation{settings_.ownNamespace, settings_.installation}) continue;
      std::vector<std::string_view> keys;
      for (const std::string_view key : {names::kStatus, names::kAnswer, names::kQuestion, names::kLastAccepted}) {
        // The installation that takes over needs the protections of the last accepted text.
        if (configMap.annotations.has(key) && (key != names::kLastAccepted || rules_.alone)) keys.push_back(key);
      }
      if (keys.empty()) continue;
      std::map<std::string_view, std::string_view> removals;
      for (const std::string_view key : keys) removals[key] = "";
      remove(nameOf(configMap), fmt::format("{}", fmt::join(keys, ", ")),
             [&] { return source_.setAnnotations(configMap, removals); });
    }
    return std::nullopt;
  }

  Fault sweepLeases() {
    const bool unfinished = std::ranges::any_of(
        items_, [](const SweptItem& item) { return item.fate == Fate::Kept || item.fate == Fate::Failed; });
    const std::string& ns = settings_.ownNamespace;
    for (const std::string& name : {settings_.installation + "-rolls", settings_.installation}) {
      const kube::FoundLease found = source_.lease(ns, name);
      if (!found) return found.error();
      if (!*found) continue;
      const kube::Lease& lease = found->value();
      const std::string object = fmt::format("lease/{}/{}", ns, name);
      const bool isCopy = name != settings_.installation;
      const bool own = isCopy ? lease.annotations.has(model::names::kHandover) && !kube::isOfInstallation(lease)
                              : kube::isOfInstallation(lease);
      if (!own) {
        keep(object, {"the Lease", "nothing shows that the service wrote it", true});
      } else if (unfinished) {
        keep(object, {"the Lease", "the next run needs it"});
      } else {
        remove(object, "the Lease",
               [&] { return source_.write(kube::deleteLeaseRequest(ns, name, lease.resourceVersion)); });
      }
    }
    return std::nullopt;
  }

  Source& source_;
  const Service& service_;
  const policy::Settings& settings_;
  CleanupRules rules_;
  bool dryRun_;
  std::map<std::string, MarkedNode> nodes_;
  std::set<std::string> held_;
  std::vector<SweptItem> items_;
  /// What this round has kept or failed to remove. Another round would find it again.
  std::vector<SweptItem> standing_;
  int round_ = 0;
  bool conflicted_ = false;
};

}  // namespace

std::vector<SweptItem> sweep(Source& source, const UninstallTarget& target, SweepOptions options) {
  return Sweep(source, target, options).run();
}

}  // namespace draino::cli
