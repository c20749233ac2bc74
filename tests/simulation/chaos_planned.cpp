// What admins and tenants ask of the service, and the alerts that come and go meanwhile.
#include "chaos.hpp"
#include "draino/kube/json_writer.hpp"

namespace draino::sim {

void Chaos::setRequest(const Node& node, const std::optional<DrainRequest>& request) {
  stage_.lastAttentions[node.name] = stage_.latest + 1;
  stage_.nodes.change(node, [&](Node& changed) {
    changed.request = request;
    changed.annotations.erase(kRequestKey);
    if (request) changed.annotations[kRequestKey] = request->text();
    stage_.note(kRequestKey, fmt::format("{} has '{}'", node.name, valueOf(changed.annotations, kRequestKey)));
  });
}

DrainRequest Chaos::newRequest(const std::string& ns) {
  return {fmt::format("v{}", stage_.latest), stage_.dice.oneOf({"", "", "reboot", "fence"}), ns};
}

void Chaos::requestDrain() {
  const Node& node = anyNode();
  const bool failed = node.record && node.record->isAt(RepairStage::Failed);
  setRequest(node, node.request && !failed ? std::nullopt : std::optional(newRequest("")));
}

void Chaos::command(const Command& command) {
  const ConfigMap* configMap = stage_.configMaps.find(command.ns + "/draino-config");
  if (configMap == nullptr || command.nodes.empty()) return;
  kube::JsonWriter json;
  // The request gets its question's id.
  json.beginObject().field("version", 1).field("id", command.request.value_or(newRequest("")).id);
  json.field("command", command.request ? "drain" : "release");
  json.array("nodes", std::vector(command.nodes.begin(), command.nodes.end()));
  if (command.request) json.field("request", DrainRequest{.then = command.request->then}.text());
  const std::string question = json.endObject().take();
  stage_.commands.push_back(command);
  stage_.note("tenant's command", command.ns + ' ' + question);
  stage_.configMaps.change(*configMap, [&](ConfigMap& asked) {
    asked.annotations["draino/question"] = question;
    asked.annotations.erase("draino/answer");
  });
}

void Chaos::pauseBriefly(const std::string& ns) {
  const auto toggle = [this, ns] {
    if (!stage_.calm) toggleAnnotation(*stage_.namespaces.find(ns), "draino/paused", "true");
  };
  toggle();
  stage_.after(40s, toggle);
}

void Chaos::requestSeveral() {
  const std::string ns = stage_.dice.chance(50) ? "" : anyTenant().name;
  const View view = trueView(stage_, 0s);
  Command asked{ns, {}, newRequest(ns)};
  if (stage_.dice.chance(50)) asked.request->then.clear();
  for (int tries = 0; tries < 8 && asked.nodes.size() < 3; ++tries) {
    const Node& node = anyNode();
    if (view.grants(ns, node) || stage_.dice.chance(5)) asked.nodes.insert(node.name);
  }
  if (!ns.empty()) command(asked);
  for (const std::string& name : ns.empty() ? asked.nodes : std::set<std::string>())
    setRequest(*stage_.nodes.find(name), asked.request);
  stage_.after(stage_.dice.wait(20s, 2min), [this, ns] { addThen(ns); });
}

void Chaos::addThen(const std::string& ns) {
  if (stage_.calm) return;
  Command asked{ns, {}, newRequest(ns)};
  asked.request->then = "reboot";
  if (stage_.dice.chance(10)) pauseBriefly(ns.empty() ? kOwnNamespace : ns);
  const bool keepsId = stage_.dice.chance(50);
  // The others then follow when that one's action may have failed.
  const bool oneFirst = stage_.dice.chance(40);
  for (const auto& [name, node] : Objects<Node>(stage_.nodes.all())) {
    if (!node->request || node->request->ns != ns || !node->request->then.empty()) continue;
    if (node->record && node->record->state == State::Drained) stage_.note("then for a drained node", name);
    if (ns.empty()) setRequest(*node, keepsId ? DrainRequest{node->request->id, "reboot"} : asked.request);
    asked.nodes.insert(name);
    if (!oneFirst) continue;
    stage_.after(130s, [this, ns] { addThen(ns); });
    break;
  }
  if (!ns.empty()) command(asked);
}

void Chaos::releaseNode() {
  const Node& node = anyNode();
  if (stage_.dice.chance(40)) return command({anyTenant().name, {node.name}});
  stage_.note(kReleaseKey, node.name);
  stage_.lastAttentions[node.name] = stage_.latest + 1;
  stage_.nodes.change(node, [](Node& released) { released.annotations[kReleaseKey] = "true"; });
}

void Chaos::damageDone() {
  const Node& node = *stage_.dice.pick(stage_.nodes.all()).second;
  if (node.record || !node.done.empty()) return;
  stage_.note("damaged draino/done", node.name);
  stage_.nodes.change(node, [](Node& damaged) {
    if (damaged.annotations.erase(kDoneKey) == 0) damaged.annotations[kDoneKey] = kDamage;
  });
}

void Chaos::toggleNotice() {
  stage_.nodes.change(anyNode(), [&](Node& node) {
    const bool ends = node.deadline && stage_.dice.chance(70);
    const WallTime time = stage_.wall() + stage_.dice.oneOf<Duration>({45s, 2min, 2min, 6min, 30 * 24h});
    node.deadline = ends ? std::nullopt : std::optional(std::chrono::floor<std::chrono::seconds>(time));
    node.annotations.erase("draino/deadline");
    if (!ends) node.annotations["draino/deadline"] = model::formatTimestamp(*node.deadline);
    stage_.note("draino/deadline", fmt::format("{} has '{}'", node.name, valueOf(node.annotations, "draino/deadline")));
  });
}

void Chaos::addAfterDrain() {
  const View view = trueView(stage_, 0s);
  for (const auto& [name, node] : view.nodes) {
    const Policy* owner = node->record ? view.policy(node->record->policy) : nullptr;
    if (owner == nullptr || owner->ns.empty() || owner->isRequest || !owner->afterDrain.empty() ||
        node->record->state != State::Drained) {
      continue;
    }
    stage_.note("afterDrain for a drained node", name);
    Edit edit = *view.edits.at(owner->ns);
    Policy& edited = *std::ranges::find(edit.policies, owner->name, &Policy::name);
    edited.afterDrain = {"reboot"};
    const bool closes = stage_.dice.chance(55);
    if (closes) edited.window = kEarlyWindow;
    if (!closes && stage_.dice.chance(50)) pauseBriefly(owner->ns);
    return storeConfig(owner->ns, std::move(edit), true);
  }
}

void Chaos::editAllowedActions() {
  const std::string allowed = stage_.dice.oneOf({"*", "*", "reboot", ""});
  stage_.namespaces.change(anyTenant(), [&](Namespace& ns) {
    ns.annotations["draino/allowed-actions"] = allowed;
    stage_.note("draino/allowed-actions", fmt::format("{} has '{}'", ns.name, allowed));
  });
}

void Chaos::raiseAlert() {
  Dice& dice = stage_.dice;
  const Duration length = dice.wait(10s, 4min);
  Alertmanager::Span span{stage_.now(), stage_.now() + length};
  if (dice.chance(15)) {
    stage_.note("Alertmanager away", fmt::format("for {} s", length / 1s));
    return stage_.alertmanager.outages.push_back(span);
  }
  const bool stays = dice.chance(15);
  if (stays) span.until = Instant::max();
  stage_.alertmanager.alerts.push_back({span, dice.pick(kTenants), dice.pick(kAlertMatchers)});
  const Alertmanager::Alert& alert = stage_.alertmanager.alerts.back();
  stage_.note("alert",
              fmt::format("{} in {}, for {}", alert.matcher, alert.ns, stays ? "ever" : model::formatDuration(length)));
}

void Chaos::endAlerts() {
  for (Alertmanager::Span& outage : stage_.alertmanager.outages) outage.until = std::min(outage.until, stage_.now());
  for (Alertmanager::Alert& alert : stage_.alertmanager.alerts) {
    if (alert.firing.until != Instant::max()) alert.firing.until = std::min(alert.firing.until, stage_.now());
  }
}

}  // namespace draino::sim
