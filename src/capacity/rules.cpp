#include "rules.hpp"

#include <algorithm>
#include <array>

namespace draino::capacity {
namespace {

bool clash(const model::HostPort& a, const model::HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol &&
         (a.address.empty() || b.address.empty() || a.address == b.address);
}

bool hasFreePorts(const Applicant& applicant, Offer& offer) {
  const auto& wanted = applicant.pod.shape->constraints.hostPorts;
  if (wanted.empty()) return true;
  const auto& taken = applicant.trial.portsOn(offer.host);
  return std::ranges::none_of(wanted, [&](const model::HostPort& port) {
    const auto [first, end] = taken.equal_range(port.port);
    applicant.trial.effort().spend(1 + static_cast<std::size_t>(std::distance(first, end)));
    return std::any_of(first, end, [&](const auto& other) { return clash(port, *other.second); });
  });
}

/// A tenant can put an outline on every node, so each omission bears only on the pods that it could hinder.
bool mayMeetOmissions(const Applicant& applicant, HostId host) {
  const model::Omissions& omitted = applicant.trial.load(host).omitted;
  const model::PodShape& shape = *applicant.pod.shape;
  return omitted.requests || (omitted.hostPorts && !shape.constraints.hostPorts.empty()) ||
         (omitted.extendedResources && !shape.requests.extended.empty());
}

struct FitRule {
  Rule rule;
  bool (*passes)(const Applicant&, Offer&);
};

constexpr std::array<FitRule, 15> fitRules{{
    {Rule::NodeSelector, [](const Applicant& a, Offer& o) { return a.eligibility.of(o.host).selector; }},
    {Rule::NodeAffinity, [](const Applicant& a, Offer& o) { return a.eligibility.of(o.host).affinity; }},
    {Rule::Taints, [](const Applicant& a, Offer& o) { return a.eligibility.of(o.host).taints; }},
    {Rule::DeclaredFeatures, [](const Applicant& a, Offer& o) { return a.eligibility.of(o.host).features; }},
    {Rule::BoundVolumes, [](const Applicant& a, Offer& o) { return a.volumes.reachesBound(o.host); }},
    {Rule::SharedDevices, [](const Applicant& a, Offer& o) { return a.devices.reachesShared(o.host); }},
    {Rule::Resources, [](const Applicant& a, Offer& o) { return !firstDeficit(a, o.host); }},
    {Rule::HostPorts, hasFreePorts},
    {Rule::PodAffinity, [](const Applicant& a, Offer& o) { return a.topology.meetsAffinity(o.host); }},
    {Rule::PodAntiAffinity, [](const Applicant& a, Offer& o) { return a.topology.meetsAntiAffinity(o.host); }},
    {Rule::OthersAntiAffinity, [](const Applicant& a, Offer& o) { return a.topology.meetsOthersAntiAffinity(o.host); }},
    {Rule::Spread, [](const Applicant& a, Offer& o) { return a.topology.meetsSpread(o.host); }},
    {Rule::VolumeLimits, [](const Applicant& a, Offer& o) { return a.volumes.withinAttachLimits(o); }},
    {Rule::NewVolumes, [](const Applicant& a, Offer& o) { return a.volumes.supplyNew(o); }},
    {Rule::Devices, [](const Applicant& a, Offer& o) { return a.devices.allocate(o); }},
}};

}  // namespace

Applicant::Applicant(Trial& onPaper, StorageStock& storage, DeviceStock& deviceStock, const model::Pod& applying)
    : trial(onPaper),
      pod(applying),
      eligibility(onPaper.eligibility(*pod.shape)),
      topology(onPaper, pod, findings),
      volumes(trial, storage, pod, findings),
      devices(trial, deviceStock, pod, findings) {
  if (const std::string& unsupported = pod.shape->constraints.unsupported; !unsupported.empty()) {
    findings.doubt = cannotEvaluate(unsupported);
  }
}

std::optional<Rule> firstRefusal(const Applicant& applicant, Offer& offer) {
  applicant.trial.effort().spend(2 + applicant.topology.steps() + applicant.pod.shape->requests.extended.size());
  for (const auto& [rule, passes] : fitRules) {
    if (!passes(applicant, offer)) return rule;
  }
  if (mayMeetOmissions(applicant, offer.host)) {
    offer.doubt = cannotEvaluate("a pod on its destination that is unreadable or too large");
  }
  return std::nullopt;
}

bool passes(Rule rule, const Applicant& applicant, Offer& offer) {
  return std::ranges::find(fitRules, rule, &FitRule::rule)->passes(applicant, offer);
}

std::optional<Deficit> firstDeficit(const Applicant& applicant, HostId host) {
  const model::Node& node = applicant.trial.node(host);
  const model::Resources& total = node.allocatable;
  const model::Resources& used = applicant.trial.used(host);
  const model::Resources& wanted = applicant.pod.shape->requests;
  for (const Deficit& standard : {
           Deficit{"cpu", wanted.cpu, total.cpu - used.cpu},
           Deficit{"memory", wanted.memory, total.memory - used.memory},
           Deficit{"ephemeral-storage", wanted.ephemeralStorage, total.ephemeralStorage - used.ephemeralStorage},
           Deficit{"pods", 1, total.pods - used.pods},
       }) {
    // A node that is overcommitted still takes a pod that asks for none of the resource.
    if (standard.needed > 0 && standard.needed > standard.free) return standard;
  }
  for (std::size_t i = 0; i < wanted.extended.size(); ++i) {
    const auto& [name, needed] = wanted.extended[i];
    const std::int64_t free = total.get(name) - used.get(name);
    if (needed > free && !applicant.devices.standInFor(i, node)) return Deficit{name, needed, free};
  }
  return std::nullopt;
}

}  // namespace draino::capacity
