#include <algorithm>

#include "decode/decode_scheduling.hpp"
#include "interning/bounds.hpp"
#include "interning/footprint.hpp"

namespace draino::kube {
namespace {

std::vector<std::string> decodeCelSelectors(const Json& selectors) {
  return selectors.map([](const Json& selector) { return selector["cel"]["expression"].text(); });
}

model::DeviceChoice decodeDeviceChoice(const Json& request, std::string name, model::DeviceNeeds& needs) {
  const std::string_view mode = request["allocationMode"].view();
  if (request["adminAccess"].flag()) needs.unsupported = "admin access";
  if (request["capacity"]) needs.unsupported = "a share of a device";
  if (!mode.empty() && mode != "All" && mode != "ExactCount") needs.unsupported = "an unknown allocation mode";
  return {.name = std::move(name),
          .deviceClass = request["deviceClassName"].text(),
          .selectors = decodeCelSelectors(request["selectors"]),
          .count = mode == "All" ? std::nullopt : std::optional(std::max<std::int64_t>(request["count"].integer(), 1))};
}

model::DeviceNeeds decodeDeviceNeeds(const Json& spec) {
  model::DeviceNeeds needs;
  spec["devices"]["requests"].forEach([&](const Json& request) {
    const std::string name = request["name"].text();
    auto choices = request["firstAvailable"].map(
        [&](const Json& choice) { return decodeDeviceChoice(choice, name + "/" + choice["name"].text(), needs); });
    if (request["exactly"]) choices.push_back(decodeDeviceChoice(request["exactly"], name, needs));
    if (choices.empty()) needs.unsupported = "a request in an unknown form";
    needs.requests.push_back(std::move(choices));
  });
  spec["devices"]["constraints"].forEach([&](const Json& constraint) {
    if (!constraint["matchAttribute"]) needs.unsupported = "a constraint other than matchAttribute";
    needs.matches.push_back({constraint["matchAttribute"].text(), constraint["requests"].texts()});
  });
  return needs;
}

/// A tenant writes a claim's requests, and the scheduler its devices. Those still count when the requests are not kept.
model::DeviceNeeds decodeBoundedNeeds(const Json& spec) {
  auto needs = tryDecode([&] { return decodeDeviceNeeds(spec); });
  if (!needs) return {.unsupported = "requests that cannot be read"};
  if (footprint::of(*needs) > bounds::kLargestObject) return {.unsupported = "requests that are too large to keep"};
  return std::move(*needs);
}

std::optional<model::DeviceValue> decodeAttributeValue(const Json& attribute) {
  if (const Json value = attribute["string"]) return value.text();
  if (const Json value = attribute["int"]) return value.integer();
  if (const Json value = attribute["bool"]) return value.flag();
  if (const Json value = attribute["version"]) return model::Version{value.text()};
  return std::nullopt;
}

model::DeviceProperty qualifiedProperty(std::string_view driver, std::string_view name, model::DeviceValue value) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos) return {std::string(driver), std::string(name), std::move(value)};
  return {std::string(name.substr(0, slash)), std::string(name.substr(slash + 1)), std::move(value)};
}

model::Device decodeDevice(const Json& device, const Json& slice) {
  const std::string_view driver = slice["driver"].view();
  model::Device decoded{.name = device["name"].text()};
  device["attributes"].forEachMember([&](std::string_view name, const Json& attribute) {
    if (auto value = decodeAttributeValue(attribute)) {
      decoded.attributes.push_back(qualifiedProperty(driver, name, std::move(*value)));
    } else {
      decoded.unsupported = "a device attribute of an unknown type";
    }
  });
  device["capacity"].forEachMember([&](std::string_view name, const Json& capacity) {
    decoded.capacity.push_back(qualifiedProperty(driver, name, decodeQuantity(capacity["value"])));
  });
  if (device["taints"].size() != 0) decoded.unsupported = "device taints";
  if (device["consumesCounters"].size() != 0 || slice["perDeviceNodeSelection"].flag())
    decoded.unsupported = "partitionable devices";
  if (device["allowMultipleAllocations"].flag()) decoded.unsupported = "devices with consumable capacity";
  if (device["basic"]) decoded.unsupported = "devices in an older form";
  return decoded;
}

}  // namespace

model::ResourceClaim decodeResourceClaim(const Json& object) {
  const Json allocation = object["status"]["allocation"];
  model::ResourceClaim claim{
      .needs = decodeBoundedNeeds(object["spec"]),
      .allocated = static_cast<bool>(allocation),
      .nodes = decodeNodeAffinity(allocation["nodeSelector"]),
      .reservedFor = object["status"]["reservedFor"].map([](const Json& consumer) { return consumer["uid"].text(); }),
      .deleting = static_cast<bool>(object["metadata"]["deletionTimestamp"])};
  allocation["devices"]["results"].forEach([&](const Json& result) {
    if (result["adminAccess"].flag()) return;
    claim.devices.push_back({result["driver"].text(), result["pool"].text(), result["device"].text()});
  });
  return claim;
}

model::ResourceClaimTemplate decodeResourceClaimTemplate(const Json& object) {
  return {decodeBoundedNeeds(object["spec"]["spec"])};
}

model::DeviceClass decodeDeviceClass(const Json& object) {
  return {.selectors = decodeCelSelectors(object["spec"]["selectors"]),
          .extendedResource = object["spec"]["extendedResourceName"].text(),
          .createdAt = object["metadata"]["creationTimestamp"].time().value_or(model::WallTime{})};
}

model::ResourceSlice decodeResourceSlice(const Json& object) {
  const Json spec = object["spec"];
  return {.driver = spec["driver"].text(),
          .pool = spec["pool"]["name"].text(),
          .generation = spec["pool"]["generation"].integer(),
          .slicesInPool = spec["pool"]["resourceSliceCount"].integer(1),
          .node = spec["nodeName"].text(),
          .nodes = decodeNodeAffinity(spec["nodeSelector"]),
          .devices = spec["devices"].map([&](const Json& device) { return decodeDevice(device, spec); })};
}

// Kubernetes 1.33 and 1.34 can also select by class and by CEL. Leaving those out selects more devices, never fewer.
model::DeviceTaintRule decodeDeviceTaintRule(const Json& object) {
  const Json selector = object["spec"]["deviceSelector"];
  return {.repels = selector && object["spec"]["taint"]["effect"].view() != "None",
          .devices = {selector["driver"].text(), selector["pool"].text(), selector["device"].text()}};
}

}  // namespace draino::kube
