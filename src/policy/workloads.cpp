#include "draino/policy/workloads.hpp"

#include <fmt/core.h>

#include <span>

#include "document.hpp"
#include "values/values.hpp"

namespace draino::policy {
namespace {

/// Calls `visit` with the name and the member of each key.
template <class Visit>
void forEachKey(Visit visit) {
  visit("evict", &Workload::evict);
  visit("maxGracePeriod", &Workload::maxGracePeriod);
  visit("windows", &Workload::windows);
  visit("surge", &Workload::surge);
  visit("surgeOnCordon", &Workload::surgeOnCordon);
  visit("handshake", &Workload::handshake);
  visit("gang", &Workload::gang);
  visit("finish", &Workload::finish);
}

void takeUnsetKeys(Workload& mine, const Workload& other) {
  forEachKey([&](std::string_view /*name*/, auto key) {
    if (!(mine.*key)) mine.*key = other.*key;
  });
}

model::Result<model::Duration> parseHandshake(std::string_view text) {
  const std::string word = model::lowerCase(model::trim(text));
  if (word == "off" || word == "false") return model::Duration::zero();
  return model::parseDuration(text);
}

model::Result<std::string> parseGang(std::string_view text) {
  const std::string_view label = model::trim(text);
  if (const model::Result<bool> on = parseSwitch(label)) {
    if (*on) return model::Error{"must name the label that the pods of one gang share, or be false"};
    return std::string();
  }
  if (std::optional<model::Error> error = model::checkLabelKey(label)) return *error;
  return std::string(label);
}

class WorkloadReader {
 public:
  WorkloadReader(Reader& reader, const Settings& settings) : reader_(reader), settings_(settings) {}

  WorkloadRule read(const yaml::Node& entry) {
    const std::size_t errors = reader_.errorCount();
    const auto [selector, nameRegex, evict, maxGracePeriod, windows, surge, surgeOnCordon, handshake, gang, finish] =
        reader_.fieldsNamed(entry, "selector", "nameRegex", "evict", "maxGracePeriod", "windows", "surge",
                            "surgeOnCordon", "handshake", "gang", "finish");
    WorkloadRule rule{readPodRuleParts(reader_, nullptr, selector, nameRegex, /*scans=*/0)};
    Workload& keys = rule.keys;
    if (evict != nullptr) reader_.into(keys.evict, *evict, parseSwitch);
    if (maxGracePeriod != nullptr && reader_.into(keys.maxGracePeriod, *maxGracePeriod, model::parseDuration)) {
      cut(*keys.maxGracePeriod, *maxGracePeriod, settings_.gracePeriodLimit, "--grace-period-limit");
    }
    if (windows != nullptr) keys.windows = std::make_shared<std::vector<Window>>(readWindowList(reader_, *windows));
    if (surge != nullptr && reader_.into(keys.surge, *surge, parseSwitch) && *keys.surge) needsPodPatch(*surge);
    if (surgeOnCordon != nullptr && reader_.into(keys.surgeOnCordon, *surgeOnCordon, parseSwitch) &&
        *keys.surgeOnCordon) {
      needsPodPatch(*surgeOnCordon);
    }
    if (handshake != nullptr && reader_.into(keys.handshake, *handshake, parseHandshake) && keys.asks()) {
      cut(*keys.handshake, *handshake, settings_.handshakeLimit, "--handshake-limit");
      needsPodPatch(*handshake);
    }
    if (gang != nullptr && reader_.into(keys.gang, *gang, parseGang)) boundCostOfGang(*gang, rule.pods);
    if (finish != nullptr && reader_.into(keys.finish, *finish, model::parseDuration))
      cut(*keys.finish, *finish, settings_.finishLimit, "--finish-limit");
    if (reader_.errorCount() != errors) return rule;
    warnOfNoEffect(entry, keys);
    warnOfHiddenKeys(entry, rule);
    return rule;
  }

 private:
  void cut(model::Duration& value, const yaml::Node& node, model::Duration limit, std::string_view flag) {
    if (value <= limit) return;
    value = limit;
    reader_.warning(node.offset,
                    fmt::format("{} is cut to the cluster's limit of {}", node.key, model::formatDuration(limit)),
                    fmt::format("lower it, or ask an admin to raise {}", flag));
  }

  /// Unlike the others, these entries are tried on each pod of the namespace whenever it changes.
  void boundCostOfGang(const yaml::Node& node, const PodRule& pods) {
    constexpr std::size_t kMostGangSteps = 200;
    const std::size_t before = gangSteps_;
    gangSteps_ += 1 + pods.selector.requirements.size() + (pods.nameRegex ? pods.nameRegex->steps() : 0);
    if (gangSteps_ <= kMostGangSteps || before > kMostGangSteps) return;
    reader_.error(node.offset, "the entries with gang are too many, or their nameRegex too long",
                  "select these pods by a label, in fewer entries");
  }

  void needsPodPatch(const yaml::Node& node) {
    if (settings_.allowPodPatch) return;
    reader_.warning(node.offset, node.key + " has no effect unless the service runs with --allow-pod-patch",
                    "ask an admin for the chart's value allowPodPatch");
  }

  void warnOfNoEffect(const yaml::Node& entry, const Workload& keys) {
    bool setsAny = false;
    forEachKey([&](std::string_view /*name*/, auto key) { setsAny |= static_cast<bool>(keys.*key); });
    if (!setsAny) {
      reader_.warning(entry.offset, "the entry sets nothing",
                      "add a key such as surge: true, indented as its selector is");
    } else if (!keys.evict.value_or(true) && (keys.surges() || keys.asks())) {
      reader_.warning(entry.offset, "with evict: false the pods stay, so no surge or handshake takes place",
                      "remove one or the other");
    }
  }

  /// Only where that is plain: after an entry for every pod, or one that selects in the same words.
  void warnOfHiddenKeys(const yaml::Node& entry, const WorkloadRule& rule) {
    const Workload& ofEveryPod = earlier_[PodRule().text()];
    Workload& ofSamePods = earlier_[rule.pods.text()];
    forEachKey([&](std::string_view name, auto key) {
      if (!(rule.keys.*key) || !(ofEveryPod.*key || ofSamePods.*key)) return;
      reader_.warning(entry.offset, fmt::format("{} has no effect, as an earlier entry sets it for these pods", name),
                      "the first match counts, so put the narrower entry first, or remove one");
    });
    takeUnsetKeys(ofSamePods, rule.keys);
  }

  Reader& reader_;
  const Settings& settings_;
  std::map<std::string, Workload> earlier_;
  std::size_t gangSteps_ = 0;
};

yaml::Node writeWorkloadRule(const WorkloadRule& rule) {
  using yaml::Node;
  const Workload& keys = rule.keys;
  Node map = writePodRule(rule.pods);
  if (keys.evict) map.add("evict", Node::boolean(*keys.evict));
  if (keys.maxGracePeriod) map.add("maxGracePeriod", Node::string(model::formatDuration(*keys.maxGracePeriod)));
  if (keys.windows) map.add("windows", writeList(*keys.windows, writeWindow));
  if (keys.surge) map.add("surge", Node::boolean(*keys.surge));
  if (keys.surgeOnCordon) map.add("surgeOnCordon", Node::boolean(*keys.surgeOnCordon));
  if (keys.handshake) map.add("handshake", Node::string(model::formatDuration(*keys.handshake)));
  if (keys.gang) map.add("gang", keys.gang->empty() ? Node::boolean(false) : Node::string(*keys.gang));
  if (keys.finish) map.add("finish", Node::string(model::formatDuration(*keys.finish)));
  return map;
}

}  // namespace

Workloads readWorkloads(Reader& reader, const yaml::Node& list, const Settings& settings) {
  static constexpr Key kWorkloads{.name = "workloads", .example = "[{selector: app=api, surge: true}]"};
  Workloads rules;
  reader.within(kWorkloads, [&] {
    WorkloadReader entries(reader, settings);
    for (const yaml::Node& entry : reader.items(list)) rules.push_back(entries.read(entry));
  });
  reader.count(rules, list.keyOffset);
  rules.shrink_to_fit();
  return rules;
}

Workload workloadOf(const Workloads& rules, const model::Pod& pod) {
  Workload found;
  for (const auto& [pods, keys] : rules) {
    if (pods.matches(pod)) takeUnsetKeys(found, keys);
  }
  return found;
}

std::optional<model::GangMark> gangOf(const Workloads* rules, const model::Pod& pod) {
  for (const auto& [pods, keys] : rules == nullptr ? std::span<const WorkloadRule>() : *rules) {
    if (!keys.gang || !pods.matches(pod)) continue;
    if (keys.gang->empty()) return std::nullopt;
    const std::string* value = pod.labels->find(*keys.gang);
    if (value != nullptr && !value->empty()) return model::GangMark{*keys.gang + '=' + *value, "Gang/" + *value};
  }
  return model::gangMarkOf(pod);
}

yaml::Node normalForm(const Workloads& rules) {
  return writeList(rules, writeWorkloadRule);
}

}  // namespace draino::policy
