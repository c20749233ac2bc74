#include "decode_scheduling.hpp"

namespace draino::kube {
namespace {

/// While a container is being resized, the scheduler counts the larger of what it asks for and what it has.
model::Resources containerRequests(const Json& container, const Json& statuses, bool resizeRefused) {
  model::Resources requests = decodeResources(container["resources"]["requests"]);
  statuses.forEach([&](const Json& status) {
    if (status["name"].view() != container["name"].view() || !status["resources"]) return;
    if (resizeRefused) requests = {};
    requests.raiseTo(decodeResources(status["resources"]["requests"]));
    requests.raiseTo(decodeResources(status["allocatedResources"]));
  });
  return requests;
}

bool isResizeRefused(const Json& status) {
  bool refused = false;
  status["conditions"].forEach([&](const Json& condition) {
    if (condition["type"].view() == "PodResizePending") refused = condition["reason"].view() == "Infeasible";
  });
  return refused;
}

std::int64_t decodeAmount(std::string_view resource, const Json& quantity) {
  const model::Quantity amount = decodeQuantity(quantity);
  return resource == "cpu" ? amount.milli : amount.whole;
}

}  // namespace

model::Quantity decodeQuantity(const Json& quantity) {
  const auto parsed = model::parseQuantity(quantity.scalarText());
  quantity.expect(static_cast<bool>(parsed), "a quantity");
  return *parsed;
}

model::Resources decodeResources(const Json& amounts) {
  model::Resources resources;
  amounts.forEachMember(
      [&](std::string_view name, const Json& amount) { resources.set(name, decodeAmount(name, amount)); });
  return resources;
}

model::Resources decodeRequests(const Json& spec, const Json& status) {
  const bool resizeRefused = isResizeRefused(status);
  // Each init container runs beside the sidecars that started before it.
  model::Resources running;
  model::Resources peak;
  spec["initContainers"].forEach([&](const Json& container) {
    model::Resources together = containerRequests(container, status["initContainerStatuses"], resizeRefused);
    together.add(running);
    peak.raiseTo(together);
    if (container["restartPolicy"].view() == "Always") running = std::move(together);
  });
  spec["containers"].forEach([&](const Json& container) {
    running.add(containerRequests(container, status["containerStatuses"], resizeRefused));
  });
  running.raiseTo(peak);
  spec["resources"]["requests"].forEachMember(
      [&](std::string_view name, const Json& amount) { running.set(name, decodeAmount(name, amount)); });
  running.add(decodeResources(spec["overhead"]));
  running.pods = 0;
  return running;
}

}  // namespace draino::kube
