#include <map>

#include "decode/decode_scheduling.hpp"
#include "interning/bounds.hpp"

namespace draino::kube {
namespace {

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

/// Adds up a pod's requests as the scheduler does. No sum grows past a bounded number of extended resources, so each
/// container costs a bounded time.
class RequestAdder {
 public:
  explicit RequestAdder(const Json& status) : status_(status), resizeRefused_(isResizeRefused(status)) {
    for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
      status[list].forEach([&](const Json& each) {
        if (each["resources"]) statuses_.emplace(each["name"].view(), each);
      });
    }
  }

  Requests total(const Json& spec) {
    // Each init container runs beside the sidecars that started before it.
    model::Resources running;
    model::Resources peak;
    spec["initContainers"].forEach([&](const Json& container) {
      model::Resources together = requestsOf(container);
      together.add(running);
      peak.raiseTo(together);
      trim(peak);
      trim(together);
      if (container["restartPolicy"].view() == "Always") running = std::move(together);
    });
    spec["containers"].forEach([&](const Json& container) {
      running.add(requestsOf(container));
      trim(running);
    });
    running.raiseTo(peak);
    readPodLevel(spec["resources"]["requests"], running);
    running.add(read(spec["overhead"]));
    trim(running);
    running.pods = 0;
    return {std::move(running), cutShort_};
  }

 private:
  void trim(model::Resources& resources) {
    if (resources.extended.size() <= bounds::kMostExtendedResources) return;
    resources.extended.resize(bounds::kMostExtendedResources);
    cutShort_ = true;
  }

  void read(const Json& amounts, model::Resources& into) {
    amounts.forEachMember([&](std::string_view name, const Json& amount) {
      into.set(name, decodeAmount(name, amount));
      trim(into);
    });
  }

  model::Resources read(const Json& amounts) {
    model::Resources resources;
    read(amounts, resources);
    return resources;
  }

  /// While a container is being resized, the scheduler counts the larger of what it asks for and what it has.
  model::Resources requestsOf(const Json& container) {
    model::Resources requests = read(container["resources"]["requests"]);
    const auto status = statuses_.extract(container["name"].view());
    if (!status) return requests;
    if (resizeRefused_) requests = {};
    requests.raiseTo(read(status.mapped()["resources"]["requests"]));
    requests.raiseTo(read(status.mapped()["allocatedResources"]));
    return requests;
  }

  /// The same goes for the pod's own requests, which take the place of its containers'.
  void readPodLevel(const Json& requests, model::Resources& into) {
    if (requests.memberCount() == 0 || !status_["resources"]) return read(requests, into);
    const Json actual = status_["resources"]["requests"];
    read(resizeRefused_ ? actual : requests, into);
    into.raiseTo(read(actual));
    into.raiseTo(read(status_["allocatedResources"]));
    trim(into);
  }

  Json status_;
  bool resizeRefused_;
  /// By the container's name, which is unique within the pod.
  std::map<std::string_view, Json> statuses_;
  bool cutShort_ = false;
};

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

Requests decodeRequests(const Json& spec, const Json& status) {
  return RequestAdder(status).total(spec);
}

}  // namespace draino::kube
