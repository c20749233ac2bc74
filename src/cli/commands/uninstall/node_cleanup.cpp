#include "commands/uninstall/node_cleanup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "draino/kube/json.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kAgentsConditionReason = "DrainoAgent";

MarkedNode decodeMarkedNode(const kube::Json& object) {
  MarkedNode marked{kube::kindOf<model::Node>().decode(object), object["metadata"]["annotations"].labels()};
  object["status"]["conditions"].forEach([&](const kube::Json& condition) {
    const std::string_view reason = condition["reason"].view();
    if (reason == model::names::kConditionReason) marked.serviceConditions.push_back(condition["type"].text());
    if (reason == kAgentsConditionReason) marked.agentConditions.push_back(condition["type"].text());
  });
  return marked;
}

/// Only a condition, which a record spells `Type=Status[,Duration]`, can be judged without the service.
bool isSeenToBeClear(const model::Node& node, std::string_view trigger) {
  const auto parts = model::split(trigger.substr(0, trigger.find(',')), '=');
  const model::Condition* condition = parts.size() == 2 ? node.condition(parts.front()) : nullptr;
  return condition != nullptr && condition->status != model::ConditionStatus::Unknown &&
         model::toString(condition->status) != parts.back();
}

/// Empty if the node can take pods again.
std::string reasonToStayCordoned(const model::Node& node, const model::Record& record) {
  if (node.ignored) return "the node has draino/ignore";
  const bool rebooted = record.repair && !record.repair->bootId.empty() && !node.info.bootId.empty() &&
                        record.repair->bootId != node.info.bootId;
  if (record.isActing() && !rebooted)
    return fmt::format("its action {} has begun, and the machine may yet go down", record.repair->actions.back());
  if (!node.ready()) return "the node is not Ready";
  if (record.quarantined || !record.quarantinedFor.empty()) return "the node is quarantined";
  if (record.awaitsRepair() && !record.isActing()) return "its repair has not worked";
  if (!record.notice.empty()) return "its provider will take it away: " + record.notice;
  if (model::isRequestPolicy(record.policy))
    return record.repair ? "" : "someone asked for it, and may be at work on it";
  if (record.planned) return "";
  for (const std::string& trigger : record.triggers) {
    if (!isSeenToBeClear(node, trigger)) return "its fault may last: " + trigger;
  }
  return record.triggers.empty() ? "its record names no cause" : "";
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
    }
    removeMemories();
    return std::move(result_);
  }

 private:
  void keep(Leftover leftover) { result_.kept.push_back(std::move(leftover)); }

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
    if (!node_.unschedulable || (record_ == nullptr && node_.recordError.empty())) return;
    if (record_ == nullptr) {
      result_.held = !rules_.force;
      keep({"the cordon", "its record cannot be read, so it may be someone else's", rules_.force});
    } else if (!record_->ownCordon || record_->state == model::NodeState::Overridden) {
      // Its repair is no more over for that.
      result_.held = !rules_.force && record_->isActing() && !reasonToStayCordoned(node_, *record_).empty();
      keep({"the cordon", "someone else set it", true});
      if (result_.held) keep({"the record", reasonToStayCordoned(node_, *record_)});
    } else if (std::string reason = rules_.force ? "" : reasonToStayCordoned(node_, *record_); !reason.empty()) {
      result_.held = true;
      keep({"the cordon and its record", std::move(reason)});
    } else {
      result_.patch.unschedulable = false;
      result_.removed.emplace(result_.removed.begin(), "the cordon");
    }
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
    if (record_ == nullptr) return;
    removeAnnotation(names::kLegacyConditions);
    if (record_->excludedFromLoadBalancers) removeLabel(names::kNoLoadBalancers);
  }

  void removeConditions() {
    // planetlabs/draino sets DrainScheduled too, but never DrainInProgress.
    if (record_ != nullptr || node_.drainConditions.inProgress) result_.conditions = marked_.serviceConditions;
    if (rules_.alone) std::ranges::copy(marked_.agentConditions, back_inserter(result_.conditions));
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

kube::Kind<MarkedNode> markedNodeKind() {
  return {{.apiVersion = "v1", .kind = "Node", .plural = "nodes", .pageSize = 250}, decodeMarkedNode};
}

NodeCleanup cleanupOf(const MarkedNode& marked, const CleanupRules& rules, model::WallTime now) {
  return NodeCleaner(marked, rules).run(now);
}

}  // namespace draino::cli
