#include "state/workloads/gangs.hpp"

#include "draino/model/text.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {

namespace {

constexpr std::string_view kGangKind = "Gang";
constexpr std::size_t kLongestGangName = 100;

}  // namespace

bool isGangKey(const std::string& key) {
  return key.find("/Gang/") == key.find('/');
}

void Gangs::put(const PodPtr& pod, const policy::Workloads* rules) {
  const std::optional<model::GangMark> mark = occupiesNode(*pod) ? policy::gangOf(rules, *pod) : std::nullopt;
  forget(*pod);
  if (!mark) return;
  const std::string key = keyOfWorkload(pod->ns(), kGangKind, mark->id);
  const std::string service = mark->service.empty() ? "" : keyOfWorkload(pod->ns(), kGangKind, mark->service);
  const auto [found, added] = gangs_.try_emplace(key);
  Gang& gang = found->second;
  if (added) {
    gang = {key, pod->ns(), model::printable(mark->name, kLongestGangName), service};
    // The gangs of one controller are its replicas.
    if (service.empty() && pod->shape->controllerKind != "Job") gang.service = workloadKey(*pod);
    if (!gang.service.empty()) services_[gang.service].insert(&gang);
  }
  gang.pods[pod->uid] = pod;
  count(members_[pod->uid] = {&gang, service.empty() ? key : service}, *pod, 1);
}

void Gangs::remove(const model::Pod& pod, model::Instant now) {
  const Gang* gang = of(pod);
  if (gang != nullptr && gang->pods.size() == 1 && !gang->service.empty()) {
    const std::size_t groups = groupsOf(gang->service).size();
    groups > 1 ? void(losses_[gang->service] = {now, groups}) : void(losses_.erase(gang->service));
  }
  forget(pod);
}

std::optional<model::Instant> Gangs::lostGroupAt(const std::string& service) const {
  const auto loss = losses_.find(service);
  const bool lasts = loss != losses_.end() && groupsOf(service).size() < loss->second.groupsBefore;
  return lasts ? std::optional(loss->second.at) : std::nullopt;
}

void Gangs::forget(const model::Pod& pod) {
  const auto member = members_.extract(pod.uid);
  if (!member) return;
  Gang& gang = *member.mapped().gang;
  count(member.mapped(), *gang.pods.extract(member.key()).mapped(), -1);
  if (!gang.pods.empty()) return;
  if (const auto groups = services_.find(gang.service); groups != services_.end()) {
    groups->second.erase(&gang);
    if (groups->second.empty()) services_.erase(groups);
  }
  gangs_.erase(std::string(gang.key));
}

void Gangs::count(const Member& member, const model::Pod& pod, int delta) {
  Gang& gang = *member.gang;
  if (pod.ready && !pod.deleteBy) gang.serving += static_cast<std::size_t>(delta);
  if (!pod.deleteBy) health_.count(member.healthKey, pod, delta);
  changes_.note(Topic::Kind::Gang, gang.key);
  if (!gang.service.empty()) changes_.note(Topic::Kind::Workload, gang.service);
  if (pod.node.empty()) return;
  podsOnNode_[pod.node] += delta;
  if (podsOnNode_[pod.node] == 0) podsOnNode_.erase(pod.node);
  changes_.note(Topic::Kind::Node, pod.node);
  changes_.note(Topic::Kind::Pods, pod.node);
}

const Gang* Gangs::of(const model::Pod& pod) const {
  const auto found = members_.find(pod.uid);
  return found == members_.end() ? nullptr : found->second.gang;
}

const Gang* Gangs::find(const std::string& key) const {
  const auto found = gangs_.find(key);
  return found == gangs_.end() ? nullptr : &found->second;
}

std::string Gangs::healthKeyOf(const model::Pod& pod) const {
  const auto found = members_.find(pod.uid);
  return found == members_.end() ? "" : found->second.healthKey;
}

const std::set<const Gang*>& Gangs::groupsOf(const std::string& service) const {
  static const std::set<const Gang*> none;
  const auto found = services_.find(service);
  return found == services_.end() ? none : found->second;
}

}  // namespace draino::drain
