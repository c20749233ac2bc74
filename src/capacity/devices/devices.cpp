#include "devices/devices.hpp"

#include <algorithm>

namespace draino::capacity {
namespace {

constexpr std::string_view implicitResourcePrefix = "deviceclass.resource.kubernetes.io/";
/// Kubernetes allocates no more to one claim.
constexpr std::size_t maxDevicesPerClaim = 32;
constexpr std::size_t kStepsPerLookUp = 32;
constexpr std::size_t kCelBytesPerStep = 16;

bool constrains(const model::DeviceMatch& match, const model::DeviceChoice& choice) {
  const std::string request = choice.name.substr(0, choice.name.find('/'));
  return match.requests.empty() || std::ranges::count(match.requests, choice.name) != 0 ||
         std::ranges::count(match.requests, request) != 0;
}

/// Of several classes that serve a resource, the newest counts.
const model::DeviceClass* classServing(const Shelf<model::DeviceClass>& classes, const std::string& resource) {
  if (resource.starts_with(implicitResourcePrefix)) return classes.find(resource.substr(implicitResourcePrefix.size()));
  const model::DeviceClass* newest = nullptr;
  for (const auto& [name, candidate] : classes.objects) {
    if (candidate.extendedResource != resource) continue;
    if (newest == nullptr || candidate.createdAt > newest->createdAt) newest = &candidate;
  }
  return newest;
}

bool anyNodeOffers(const Inventory& inventory, const std::string& resource) {
  return std::ranges::any_of(inventory.hosts,
                             [&](const Host& host) { return host.node && host.node->allocatable.get(resource) > 0; });
}

std::string doubtAbout(const StockedDevice& stocked) {
  if (stocked.taintedByRule) return "device taints";
  return stocked.poolInFlux ? "a pool of devices that is being updated" : stocked.device->unsupported;
}

std::vector<DeviceDemand> withoutDoubtful(std::vector<DeviceDemand> demands) {
  for (DeviceDemand& demand : demands) {
    for (DeviceOption& option : demand) {
      std::erase_if(option.candidates, [](const StockedDevice* stocked) { return !doubtAbout(*stocked).empty(); });
    }
  }
  return demands;
}

/// Takes devices that are in doubt only where nothing else will do.
bool chooseDevices(const std::vector<DeviceDemand>& demands, Offer& offer, Effort& effort) {
  using enum DeviceSearchResult::Outcome;
  DeviceSearchResult result = searchDevices(withoutDoubtful(demands), effort);
  if (result.outcome == Impossible) result = searchDevices(demands, effort);
  if (result.outcome == GaveUp) offer.doubt = cannotEvaluate("device requests with too many combinations");
  for (const StockedDevice* stocked : result.devices) {
    offer.devices.push_back(stocked->id());
    if (std::string doubt = doubtAbout(*stocked); !doubt.empty()) offer.doubt = cannotEvaluate(std::move(doubt));
  }
  return result.outcome != Impossible;
}

}  // namespace

bool outlives(const model::ResourceClaim& claim, const model::Pod& pod) {
  const auto isOwn = [&](const std::string& uid) { return uid == pod.uid; };
  // A claim is freed when its last consumer ends. Nothing frees one that has none.
  return claim.allocated && (claim.reservedFor.empty() || !std::ranges::all_of(claim.reservedFor, isOwn));
}

Devices::Devices(const Trial& trial, DeviceStock& stock, const model::Pod& pod, Findings& findings)
    : trial_(trial), stock_(stock), pod_(pod), findings_(findings) {
  const model::Constraints& constraints = pod.shape->constraints;
  trial.effort().spend(kStepsPerLookUp *
                       (constraints.resourceClaims.size() + constraints.resourceClaimTemplates.size() +
                        pod.shape->requests.extended.size()));
  for (const std::string& name : constraints.resourceClaims) addClaim(name);
  for (const std::string& name : constraints.resourceClaimTemplates) addTemplate(name);
  for (const auto& [name, count] : pod.shape->requests.extended) extended_.push_back(choiceForExtended(name, count));
}

void Devices::addClaim(const std::string& name) {
  const auto& claims = trial_.catalog().of<model::ResourceClaim>();
  const auto* claim = claims.find(model::supportingKey(pod_.ns(), name));
  const std::string owner = "the ResourceClaim " + name;
  if (claim == nullptr || claim->deleting) {
    findings_.notFound(claims, model::supportingKey(pod_.ns(), name), owner);
  } else if (outlives(*claim, pod_)) {
    shared_.push_back(claim);
  } else {
    addNeeds(claim->needs, owner);
  }
}

void Devices::addTemplate(const std::string& name) {
  const auto& templates = trial_.catalog().of<model::ResourceClaimTemplate>();
  const std::string owner = "the ResourceClaimTemplate " + name;
  if (const auto* found = templates.find(model::supportingKey(pod_.ns(), name))) {
    addNeeds(found->needs, owner);
  } else {
    findings_.notFound(templates, model::supportingKey(pod_.ns(), name), owner);
  }
}

void Devices::addNeeds(const model::DeviceNeeds& needs, const std::string& owner) {
  if (!needs.unsupported.empty()) {
    findings_.doubts(cannotEvaluate(needs.unsupported + " in " + owner));
    return;
  }
  const auto& classes = trial_.catalog().of<model::DeviceClass>();
  ++claims_;
  for (const auto& request : needs.requests) {
    std::vector<Choice>& choices = requests_.emplace_back();
    for (const model::DeviceChoice& wanted : request) {
      trial_.effort().spend(kStepsPerLookUp);
      Choice& choice = choices.emplace_back(Choice{.count = wanted.count, .claim = claims_, .owner = owner});
      const std::string className = "the DeviceClass " + wanted.deviceClass;
      if (const auto* found = classes.find(wanted.deviceClass)) {
        addSelectors(found->selectors, className, choice);
      } else {
        findings_.notFound(classes, wanted.deviceClass, className);
      }
      addSelectors(wanted.selectors, owner, choice);
      for (const model::DeviceMatch& match : needs.matches) {
        trial_.effort().spend(2 + match.requests.size());
        if (constrains(match, wanted)) choice.matches.push_back(&match);
      }
      // One node whose devices differ would make kube-scheduler give up on the pod.
      if (!choice.count && !choice.matches.empty()) {
        findings_.doubts(cannotEvaluate("matchAttribute on a request for all devices in " + owner));
      }
    }
  }
}

void Devices::addSelectors(const std::vector<std::string>& expressions, const std::string& owner, Choice& choice) {
  for (const std::string& expression : expressions) {
    trial_.effort().spend(1 + expression.size());
    if (const DeviceSelector* selector = stock_.compile(expression)) {
      choice.steps += 1 + expression.size() / kCelBytesPerStep;
      choice.selectors.push_back(selector);
    } else {
      findings_.doubts(cannotEvaluate("a CEL selector of " + owner));
    }
  }
}

std::optional<Devices::Choice> Devices::choiceForExtended(const std::string& resource, std::int64_t count) {
  const auto& classes = trial_.catalog().of<model::DeviceClass>();
  Choice choice{.count = count, .owner = "the DeviceClass for " + resource};
  if (const auto* found = classServing(classes, resource)) {
    addSelectors(found->selectors, choice.owner, choice);
    return choice;
  }
  if (!classes.available) trial_.effort().spend(trial_.inventory().hosts.size());
  if (classes.available || resource.starts_with("hugepages-") || anyNodeOffers(trial_.inventory(), resource)) {
    return std::nullopt;
  }
  findings_.doubts(dependsOn(model::SupportingKind::DeviceClass));
  return choice;
}

bool Devices::reachesShared(HostId host) const {
  return std::ranges::all_of(shared_, [&](const model::ResourceClaim* claim) {
    trial_.effort().spend(1 + stepsOf(claim->nodes));
    return !claim->nodes || claim->nodes->matches(trial_.node(host).name, trial_.node(host).labels);
  });
}

bool Devices::standInFor(std::size_t extended, const model::Node& node) const {
  return extended_[extended] && node.allocatable.get(pod_.shape->requests.extended[extended].first) == 0;
}

bool Devices::selects(const Choice& choice, const StockedDevice& stocked) const {
  for (const DeviceSelector* selector : choice.selectors) {
    const auto matched = selector->matches(stocked.slice->driver, *stocked.device);
    // Such a failure on any node makes kube-scheduler give up on the pod.
    if (!matched) findings_.doubts(cannotEvaluate("a CEL selector of " + choice.owner + " that fails on some device"));
    if (!matched.value_or(false)) return false;
  }
  return true;
}

DeviceOption Devices::optionFor(const Choice& choice, const std::vector<const StockedDevice*>& reachable) const {
  DeviceOption option{.matches = choice.matches, .claim = choice.claim};
  trial_.effort().spend(8 + choice.matches.size() + reachable.size() * choice.steps);
  std::size_t matching = 0;
  for (const StockedDevice* stocked : reachable) {
    const bool free = !stocked->reserved && (stocked->holder == nullptr || !outlives(*stocked->holder, pod_));
    // One that has an unsupported feature may be open to several claims.
    const bool usable = free || !stocked->device->unsupported.empty();
    if ((!usable && choice.count) || !selects(choice, *stocked)) continue;
    ++matching;
    if (usable) option.candidates.push_back(stocked);
  }
  option.count = choice.count ? static_cast<std::size_t>(*choice.count) : std::max<std::size_t>(matching, 1);
  if (option.count > maxDevicesPerClaim) findings_.doubts(cannotEvaluate("a request for more than 32 devices"));
  if (!choice.count && std::ranges::any_of(reachable, &StockedDevice::poolInFlux)) {
    findings_.doubts(cannotEvaluate("a request for all devices while a pool is being updated"));
  }
  return option;
}

bool Devices::allocate(Offer& offer) const {
  const model::Node& node = trial_.node(offer.host);
  std::vector<std::size_t> standIns;
  for (std::size_t i = 0; i < extended_.size(); ++i) {
    if (standInFor(i, node)) {
      standIns.push_back(i);
    } else if (extended_[i] && (!requests_.empty() || !shared_.empty())) {
      // kube-scheduler 1.34 then takes devices for the resource as well.
      offer.doubt = cannotEvaluate("claims beside a resource that both a device plugin and a DeviceClass serve");
    }
  }
  if (requests_.empty() && standIns.empty()) return true;
  if (!trial_.catalog().of<model::ResourceSlice>().available) {
    offer.doubt = dependsOn(model::SupportingKind::ResourceSlice);
    return true;
  }
  if (!trial_.catalog().of<model::ResourceClaim>().complete())
    offer.doubt = dependsOn(model::SupportingKind::ResourceClaim);

  const auto reachable = stock_.reachableFrom(node);
  std::vector<DeviceDemand> demands;
  for (const auto& choices : requests_) {
    DeviceDemand& demand = demands.emplace_back();
    for (const Choice& choice : choices) demand.push_back(optionFor(choice, reachable));
  }
  offer.freeDevices.resize(extended_.size());
  for (const std::size_t i : standIns) {
    demands.push_back({optionFor(*extended_[i], reachable)});
    offer.freeDevices[i] = std::ssize(demands.back().front().candidates);
  }
  return chooseDevices(demands, offer, trial_.effort());
}

}  // namespace draino::capacity
