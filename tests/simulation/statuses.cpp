#include "statuses.hpp"

#include "holds.hpp"
#include "json.hpp"

namespace draino::sim {
namespace {

constexpr const char* kTwoCauses = "status: two causes to wait both hold";
/// The words whose truth the contract can tell.
constexpr auto kJudgedReasons = std::to_array<std::string_view>({"roll-paused",
                                                                 "owners-window",
                                                                 "owners-limit",
                                                                 "unsettled",
                                                                 "paused",
                                                                 "breaker",
                                                                 "window",
                                                                 "pods-stay",
                                                                 "not-ready",
                                                                 "action-refused",
                                                                 "alerts",
                                                                 "halted",
                                                                 "last-slot",
                                                                 "control-plane",
                                                                 "cluster-cordons",
                                                                 "namespace-cordons",
                                                                 "namespace-drains",
                                                                 "policy-cordons",
                                                                 "policy-drains",
                                                                 "cluster-drains",
                                                                 "damaged-done",
                                                                 "outdated-replacement",
                                                                 "canary",
                                                                 "wave",
                                                                 "soak",
                                                                 "after"});

std::string statusOf(const ConfigMap& configMap) {
  return valueOf(configMap.annotations, "draino/status");
}

Strings fieldsOf(const rapidjson::Value& object) {
  Strings fields;
  for (const auto& member : membersOf(object))
    fields[member.name.GetString()] = member.value.IsString() ? member.value.GetString() : printJson(member.value);
  return fields;
}

/// All but the entries and the time, and but the field `without`.
std::string frameOf(const std::string& text, const char* without = "") {
  rapidjson::Document status = parseJson(text);
  if (!status.IsObject()) return text;
  for (const char* key : {"updatedAt", "pods", "requests", without}) status.EraseMember(key);
  for (rapidjson::Value& config : status["configs"].GetArray()) {
    for (const char* key : {"nodes", without}) config.EraseMember(key);
    // They repeat the reason of an entry, move with the clock, and go by the pods as they were at the last ranking.
    for (const char* key : {"roll", "plannedWork"}) {
      for (const char* member : {"held", "finishesAt", "next", without}) {
        if (config.HasMember(key)) config[key].EraseMember(member);
      }
    }
  }
  return printJson(status);
}

/// With no turn open, `wave` is only that of the node that is next. Requests have no waves.
bool isWaveOfNext(const View& view, const std::string& text) {
  const auto setsWave = [&](const Turn& turn) {
    const Policy* policy = view.policy(turn.policy);
    return turn.isOpen() && (policy == nullptr || !policy->isRequest);
  };
  const auto isOut = [&](const auto& entry) { return std::ranges::any_of(entry.second->turns, setsWave); };
  if (std::ranges::any_of(view.nodes, isOut)) return false;
  const rapidjson::Document status = parseJson(text);
  for (const rapidjson::Value& config : itemsAt(status, {"configs"})) {
    for (const char* key : {"roll", "plannedWork"}) {
      const std::string wave = textAt(config, {key, "wave"});
      const auto next = itemsAt(config, {key, "next"});
      if (wave.empty()) continue;
      const Node* node = next.empty() ? nullptr : lookUp(view.nodes, next.front().GetString());
      if (node == nullptr || node->zone() != wave) return false;
    }
  }
  return true;
}

bool excusesFrame(const View& view, const std::string& ns, const std::string& was, const std::string& is) {
  const auto differsOnlyIn = [&](const char* field) { return frameOf(was, field) == frameOf(is, field); };
  const auto heldTwice = [&](const Policy* each) {
    return each->ns == ns && each->recycles && each->dryRun && !view.windowIsOpen(*each);
  };
  return view.tally.skipIf(view.stage.denyingNamespaces.contains(ns) && differsOnlyIn("warnings"),
                           "status: only one process was denied a patch, and warns of it") ||
         view.tally.skipIf(differsOnlyIn("wave") && isWaveOfNext(view, was) && isWaveOfNext(view, is),
                           "status: which wave is next") ||
         view.tally.skipIf(std::ranges::any_of(view.policies(), heldTwice) && differsOnlyIn("recycling"), kTwoCauses);
}

/// What one process saw happen to a pod, another cannot know.
bool excusesPodsPast(const View& view, const Node& node) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(view.podsOn(node), test); };
  const auto wasTried = [&](const Pod* pod) { return view.stage.podsTried.contains(pod->uid); };
  const auto cameLate = [&](const Pod* pod) { return node.gotDuringDrain(*pod) && view.handshakeOf(node, *pod); };
  return view.tally.skipIf(any(wasTried), "status: an eviction or a patch was sent for a pod that is still there") ||
         view.tally.skipIf(any(cameLate), "status: a pod came too late for its handshake");
}

bool excusesEntry(const View& view, StatusEntry old, StatusEntry fresh) {
  const Node* node = lookUp(view.nodes, old.node.empty() ? fresh.node : old.node);
  if (node == nullptr) return false;
  const std::string was = valueOf(old.fields, "why");
  const std::string is = valueOf(fresh.fields, "why");
  const bool ofPod = old.policy.empty() && fresh.policy.empty();
  for (const char* key : {"why", "reason", "otherPods"}) {
    old.fields.erase(key);
    fresh.fields.erase(key);
  }
  if (!ofPod && old.fields != fresh.fields) return false;
  if (was != is) {
    const auto isTrue = [&](const std::string& why) {
      return isHeldFor(view, *node, why) || node->deadline ||
             (why == "blocked" && node->record && node->record->state == State::Blocked);
    };
    return view.tally.skipIf(isTrue(was) && isTrue(is), kTwoCauses);
  }
  // A dry run writes nothing, so only the order in which its nodes failed decides which of them take its slots.
  return view.tally.skipIf(is == "dry-run", "status: what a dry run would hold") ||
         view.tally.skipIf((ofPod || is == "capacity") && isHeldFor(view, *node, "capacity"),
                           "status: which pods found no room") ||
         excusesPodsPast(view, *node);
}

}  // namespace

std::map<std::string, StatusEntry> entriesOf(const std::string& ns, const std::string& status) {
  const rapidjson::Document json = parseJson(status);
  std::map<std::string, StatusEntry> entries;
  const auto addNodes = [&](const std::string& policy, std::span<const rapidjson::Value> nodes) {
    for (const rapidjson::Value& node : nodes)
      entries[policy + ' ' + textAt(node, {"name"})] = {policy, textAt(node, {"name"}), fieldsOf(node)};
  };
  for (const rapidjson::Value& config : itemsAt(json, {"configs"}))
    addNodes(ns + '/' + textAt(config, {"name"}), itemsAt(config, {"nodes"}));
  addNodes(ns + "/@request", itemsAt(json, {"requests"}));
  for (const rapidjson::Value& pod : itemsAt(json, {"pods"}))
    entries[textAt(pod, {"name"})] = {"", textAt(pod, {"node"}), fieldsOf(pod)};
  return entries;
}

Verdict checkSameStatus(const char* invariant, const View& truth, const Objects<ConfigMap>& before) {
  for (const auto& [key, configMap] : truth.stage.configMaps.all()) {
    const std::string was = statusOf(*before.at(key));
    const std::string is = statusOf(*configMap);
    const auto differs = [&](const std::string& part) {
      return Violation{invariant, fmt::format("{} differs, from\n{}\nto\n{}", part, was, is)};
    };
    if (frameOf(was) != frameOf(is) && !excusesFrame(truth, configMap->ns, was, is)) return differs("the status");
    std::map<std::string, std::pair<StatusEntry, StatusEntry>> pairs;
    for (const auto& [path, entry] : entriesOf(configMap->ns, was)) pairs[path].first = entry;
    for (const auto& [path, entry] : entriesOf(configMap->ns, is)) pairs[path].second = entry;
    for (const auto& [path, pair] : pairs) {
      if (pair.first.fields != pair.second.fields && !excusesEntry(truth, pair.first, pair.second))
        return differs(path);
    }
  }
  return {};
}

Verdict checkReasons(const View& truth) {
  for (const auto& [key, configMap] : truth.stage.configMaps.all()) {
    for (const auto& [path, entry] : entriesOf(configMap->ns, statusOf(*configMap))) {
      const Node* node = lookUp(truth.nodes, entry.node);
      const std::string why = valueOf(entry.fields, "why");
      if (node == nullptr || node->record || node->deadline || std::ranges::count(kJudgedReasons, why) == 0) continue;
      truth.tally.tested("true reason");
      if (!isHeldFor(truth, *node, why)) return Violation{"true reason", fmt::format("{} waits for {}", path, why)};
    }
  }
  return {};
}

Verdict checkDryRuns(const View& truth) {
  for (const Policy* policy : truth.policies()) {
    if (!policy->dryRun || policy->roll.empty() || truth.windowIsOpen(*policy)) continue;
    const ConfigMap& configMap = *truth.stage.configMaps.find(policy->ns + "/draino-config");
    for (const auto& [path, entry] : entriesOf(policy->ns, statusOf(configMap))) {
      const bool planned = valueOf(entry.fields, "why") == "dry-run" && entry.fields.contains("planned");
      if (entry.policy != policy->id() || !planned) continue;
      const Node& node = *truth.nodes.at(entry.node);
      if (node.deadline) continue;
      // The node is listed under each policy that selects it, with the reason of the first dry run.
      const auto isRival = [&](const Policy* each) {
        return each != policy && each->dryRun && truth.covers(*each, node);
      };
      const bool alone =
          holdsOnPlanned(truth, *policy, node).size() == 1 && std::ranges::none_of(truth.policies(), isRival);
      if (truth.tally.skipIf(!alone, "dry run: the window is not its only hold")) continue;
      truth.tally.tested("dry run tells of its window");
      // The reason's word is `dry-run`, so the hold's word can only be in the text.
      const std::string reason = valueOf(entry.fields, "reason");
      if (reason.find("window") == std::string::npos)
        return Violation{"dry run tells of its window", fmt::format("{}: {}", path, reason)};
    }
  }
  return {};
}

}  // namespace draino::sim
