#include "commands/uninstall/node_cleanup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "draino/model/names.hpp"
#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

using kube::CordonWriter;

/// Empty if the node, which must have a record, can take pods again.
std::string reasonToStayCordoned(const MarkedNode& marked, const FaultFinder& faults) {
  const model::Node& node = marked.node;
  const model::Record& record = *node.record;
  if (node.ignored) return "the node has draino/ignore";
  if (record.isActing() && !marked.hasRebooted())
    return fmt::format("its action {} has begun, and the machine may yet go down", record.repair->actions.back());
  if (!node.ready()) return "the node is not Ready";
  if (record.quarantined || !record.quarantinedFor.empty()) return "the node is quarantined";
  if (record.awaitsRepair() && !record.isActing()) return "its repair has not worked";
  if (!record.notice.empty()) return "its provider will take it away: " + record.notice;
  if (model::isRequestPolicy(record.policy) && !record.repair) return "someone asked for it, and may be at work on it";
  return faults.faultOf(marked);
}

class NodeCleaner {
 public:
  NodeCleaner(const MarkedNode& marked, const CleanupRules& rules)
      : marked_(marked), node_(marked.node), rules_(rules) {
    result_.patch = {.node = node_.name, .resourceVersion = node_.resourceVersion, .leavesRecord = true};
    if (node_.record && rules.settings.wrote(*node_.record)) record_ = node_.record.get();
  }

  NodeCleanup run(model::WallTime now) && {
    removeTaint();
    removeTurns();
    if (node_.record && record_ == nullptr) {
      keep({"its record and marks", "they belong to the installation " + node_.record->installation, true});
      return std::move(result_);
    }
    if (record_ != nullptr || rules_.alone) {
      const bool hadMarks = removeMarksOfAction();
      settleCordon();
      if (result_.held && hadMarks) recordWithdrawal(now);
      if (!result_.held) removeMarksOfCordon();
      removeConditions();
    } else if (hasLostRecord() || !node_.maintenance.markKeys.empty()) {
      result_.held = node_.unschedulable;
      keep({result_.held ? "the cordon and its marks" : "its marks",
            "its record cannot be read, so they may be another installation's", !result_.held});
    }
    removeMemories();
    return std::move(result_);
  }

 private:
  void keep(Leftover leftover) { result_.kept.push_back(std::move(leftover)); }

  bool hasLostRecord() const {
    return !node_.record && (!node_.recordError.empty() || node_.labels.has(model::names::kState));
  }

  void removeAnnotation(std::string_view key) {
    if (marked_.annotations.has(key) && result_.patch.annotations.try_emplace(std::string(key)).second)
      result_.removed.emplace_back(key);
  }

  void removeLabel(std::string_view key) {
    if (node_.labels.has(key) && result_.patch.labels.try_emplace(std::string(key)).second)
      result_.removed.emplace_back(key);
  }

  void removeTaint() {
    const std::string& by = node_.maintenance.taintedBy;
    if (by.empty() ? !rules_.alone : by != rules_.settings.leaseName()) return;
    std::vector<model::Taint> taints = node_.taints;
    if (std::erase_if(taints, [](const model::Taint& taint) { return taint.key == model::names::kOutdatedTaint; }) >
        0) {
      result_.patch.taints = std::move(taints);
      result_.removed.emplace_back(model::names::kOutdatedTaint);
    }
    removeAnnotation(model::names::kTaintedBy);
  }

  void removeTurns() {
    if (rules_.alone) return removeAnnotation(model::names::kTurns);
    if (!node_.maintenance.turnsError.empty())
      return keep({std::string(model::names::kTurns), "it cannot be read, and may be another installation's", true});
    model::Turns turns = node_.maintenance.turns;
    const std::string own = rules_.settings.leaseName();
    if (std::erase_if(turns, [&](const model::TurnRecord& turn) { return turn.installation == own; }) == 0) return;
    result_.removed.push_back(fmt::format("{}{}", turns.empty() ? "" : "its part of ", model::names::kTurns));
    result_.patch.turns = std::move(turns);
  }

  /// A kubelet can write `draino/marks` on its own node, and must not have an admin remove what it could not.
  bool mayBeMarkOfAction(std::string_view key) const {
    const auto sets = [&](const policy::Action& action) { return action.annotate.has(key) || action.label.has(key); };
    if (std::ranges::any_of(rules_.settings.actions, sets)) return true;
    const std::string_view domain = key.substr(0, key.find('/'));
    return domain != "draino" && !domain.ends_with("kubernetes.io") && !domain.ends_with("k8s.io");
  }

  /// They come off even where the cordon stays, so that no agent starts what nobody will follow up.
  bool removeMarksOfAction() {
    const std::size_t before = result_.removed.size();
    const auto listed = model::split(node_.maintenance.markKeys, ',');
    std::set<std::string> marks(listed.begin(), listed.end());
    // An earlier release kept no list.
    if (record_ != nullptr && record_->isAt(model::stages::kRunning)) {
      for (const std::string& key : record_->repair->annotations) marks.insert("annotate:" + key);
      if (const policy::Action* action = rules_.settings.action(record_->repair->actions.back())) {
        for (const auto& [key, value] : action->label) marks.insert("label:" + key);
      }
    }
    for (const std::string_view mark : marks) {
      const bool isLabel = mark.starts_with("label:");
      if (!isLabel && !mark.starts_with("annotate:")) continue;
      const std::string_view key = mark.substr(mark.find(':') + 1);
      if (mayBeMarkOfAction(key)) {
        isLabel ? removeLabel(key) : removeAnnotation(key);
      } else if ((isLabel ? node_.labels : marked_.annotations).has(key)) {
        keep({std::string(key), "draino/marks lists it, but no action sets it", true});
      }
    }
    const bool any = result_.removed.size() > before;
    removeAnnotation(model::names::kMarks);
    return any;
  }

  void settleCordon() {
    if (!node_.unschedulable) return;
    if (hasLostRecord()) return settleCordonWithoutRecord();
    if (record_ == nullptr) return;
    std::string reason = rules_.force ? "" : reasonToStayCordoned(marked_, rules_.faults);
    if (!record_->ownCordon || record_->state == model::NodeState::Overridden ||
        marked_.cordonWriter == CordonWriter::SomeoneElse) {
      // Its repair is no more over for that.
      result_.held = record_->isActing() && !reason.empty();
      keep({"the cordon", "someone else set it", true});
      if (result_.held) keep({"the record", std::move(reason)});
    } else if (!reason.empty()) {
      result_.held = true;
      keep({"the cordon and its record", std::move(reason)});
    } else {
      liftCordon();
    }
  }

  void settleCordonWithoutRecord() {
    if (!rules_.force || marked_.cordonWriter == CordonWriter::Unknown) {
      result_.held = true;
      keep({"the cordon and its record", "its record cannot be read, so it may be someone else's"});
    } else if (marked_.cordonWriter == CordonWriter::SomeoneElse) {
      keep({"the cordon", "someone else set it", true});
    } else {
      liftCordon();
    }
  }

  void liftCordon() {
    result_.patch.unschedulable = false;
    result_.removed.emplace(result_.removed.begin(), "the cordon");
  }

  /// Otherwise a service that is installed again could take the missing mark for an agent's answer.
  void recordWithdrawal(model::WallTime now) {
    if (record_ == nullptr || !record_->isAt(model::stages::kRunning)) return;
    model::Record record = *record_;
    record.repair->stage = model::stages::kWithdrawn;
    record.repair->withdrawnAt = now;
    result_.patch.record = std::move(record);
    result_.patch.leavesRecord = false;
  }

  void removeMarksOfCordon() {
    namespace names = model::names;
    removeAnnotation(names::kRecord);
    removeLabel(names::kState);
    if (const std::string* own = marked_.annotations.find(names::kOwnAutoscalerMarks)) {
      for (const std::string_view key : names::kAutoscalerMarks) {
        if (std::ranges::count(model::split(*own, ','), key) > 0 && marked_.annotations.has(key, "true"))
          removeAnnotation(key);
      }
      removeAnnotation(names::kOwnAutoscalerMarks);
    }
    // Without a record, this annotation is of a cordon by planetlabs/draino.
    if (record_ == nullptr && !hasLostRecord()) return;
    removeAnnotation(names::kLegacyConditions);
    if (record_ != nullptr && record_->excludedFromLoadBalancers) removeLabel(names::kNoLoadBalancers);
    if (record_ == nullptr && node_.labels.has(names::kNoLoadBalancers))
      keep({std::string(names::kNoLoadBalancers), "its record cannot be read, so it may be someone else's", true});
  }

  void removeConditions() {
    // planetlabs/draino sets DrainScheduled too, but never DrainInProgress.
    if (record_ != nullptr || node_.drainConditions.inProgress) result_.conditions = marked_.serviceConditions;
    // The next run judges the node by them.
    if (rules_.alone && !result_.held) std::ranges::copy(marked_.agentConditions, back_inserter(result_.conditions));
  }

  /// These name no installation, and any other one goes by them.
  void removeMemories() {
    namespace names = model::names;
    if (rules_.alone || (record_ != nullptr && model::isRequestPolicy(record_->policy)))
      removeAnnotation(names::kRequest);
    if (rules_.alone || record_ != nullptr) removeAnnotation(names::kRelease);
    if (!rules_.alone) return;
    removeAnnotation(names::kHistory);
    removeAnnotation(names::kDone);
  }

  const MarkedNode& marked_;
  const model::Node& node_;
  const CleanupRules& rules_;
  /// Null unless it is this installation's.
  const model::Record* record_ = nullptr;
  NodeCleanup result_;
};

}  // namespace

NodeCleanup cleanupOf(const MarkedNode& marked, const CleanupRules& rules, model::WallTime now) {
  return NodeCleaner(marked, rules).run(now);
}

}  // namespace draino::cli
