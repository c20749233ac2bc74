#include "client/version.hpp"
#include "decode/decode_scheduling.hpp"
#include "decode/object_fields.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/names.hpp"
#include "interning/bounds.hpp"
#include "interning/intern_labels.hpp"
#include "interning/intern_pod.hpp"

namespace draino::kube {
namespace {

/// As a ResourceQuota counts it.
std::int64_t limitOf(const Json& spec, std::string_view resource, std::int64_t model::Quantity::*unit) {
  const auto own = [&](const Json& holder) {
    const Json limit = holder["resources"]["limits"][resource];
    return limit ? std::clamp<std::int64_t>(decodeQuantity(limit).*unit, 0, model::maxAmount / 2) : 0;
  };
  std::int64_t running = 0;
  std::int64_t peak = 0;
  spec["initContainers"].forEach([&](const Json& container) {
    const std::int64_t together = std::min(running + own(container), model::maxAmount);
    peak = std::max(peak, together);
    if (container["restartPolicy"].view() == "Always") running = together;
  });
  spec["containers"].forEach([&](const Json& each) { running = std::min(running + own(each), model::maxAmount); });
  return std::max({running, peak, own(spec)});
}

model::Toleration decodeToleration(const Json& toleration) {
  using enum model::Toleration::Comparison;
  const std::string_view op = toleration["operator"].view();
  model::Toleration decoded{toleration["key"].text(), op == "Exists", toleration["value"].text(),
                            toleration["effect"].text()};
  if (op == "Gt" || op == "Lt") {
    decoded.comparison = op == "Gt" ? Greater : Less;
  } else if (!op.empty() && op != "Equal" && op != "Exists") {
    decoded.comparison = Unknown;
  }
  return decoded;
}

model::PodPhase decodePhase(std::string_view phase) {
  if (phase.empty() || phase == "Pending") return model::PodPhase::Pending;
  if (phase == "Running") return model::PodPhase::Running;
  if (phase == "Succeeded") return model::PodPhase::Succeeded;
  return phase == "Failed" ? model::PodPhase::Failed : model::PodPhase::Unknown;
}

/// Kubernetes 1.35 has `workloadRef`, in which each replica of a group is a gang of its own.
std::string podGroupOf(const Json& spec) {
  std::string group = spec["schedulingGroup"]["podGroupName"].text();
  for (const char* field : {"name", "podGroup", "podGroupReplicaKey"}) {
    const std::string_view part = spec["workloadRef"][field].view();
    if (!part.empty()) group.append(group.empty() ? "" : ".").append(part);
  }
  return textOrDigest(group, bounds::kLongestText);
}

/// Reads a pod piece by piece, so that a field of the wrong type costs only its own piece.
class PodReader {
 public:
  explicit PodReader(const Json& object) : object_(object), metadata_(object["metadata"]) {}

  model::Pod read() {
    // Without these, the pod could not be told from others.
    pod_.name = metadata_["name"].nonEmptyText();
    pod_.uid = metadata_["uid"].view();
    shape().ns = metadata_["namespace"].text();
    if (!attempt(&PodReader::readNode)) pod_.parked = true;
    for (const auto piece : {&PodReader::readOwner, &PodReader::readLabels, &PodReader::readAnnotations,
                             &PodReader::readTimes, &PodReader::readState, &PodReader::readEvictionTerms}) {
      attempt(piece);
    }
    if (!attempt(&PodReader::readRequests)) shape().omitted.requests = true;
    if (!attempt(&PodReader::readConstraints)) {
      shape().omitted.hostPorts = true;
      shape().omitted.antiAffinity = mayRepel();
    }
    internParts(std::move(parts_), pod_);
    return std::move(pod_);
  }

 private:
  model::PodShape& shape() { return parts_.shape; }
  Json spec() const { return object_["spec"]; }
  Json status() const { return object_["status"]; }

  bool attempt(void (PodReader::*piece)()) {
    try {
      (this->*piece)();
      return true;
    } catch (const Malformed& malformed) {
      if (shape().unreadable.empty()) shape().unreadable = malformed.what();
      return false;
    }
  }

  bool mayRepel() const {
    const auto has = tryDecode([&] { return static_cast<bool>(spec()["affinity"]["podAntiAffinity"]); });
    return !has || *has;
  }

  void readNode() {
    pod_.node = internText(spec()["nodeName"].view());
    if (!pod_.node.empty()) return;
    pod_.parked = isParked(spec(), status());
    if (const auto nominated = status()["nominatedNodeName"].view(); !nominated.empty()) {
      pod_.nominatedNode = internText(nominated);
    }
  }

  void readOwner() {
    metadata_["ownerReferences"].forEach([&](const Json& owner) {
      if (!owner["controller"].flag()) return;
      shape().controllerKind = textOrDigest(owner["kind"].view(), bounds::kLongestText);
      shape().controllerUid = textOrDigest(owner["uid"].view(), bounds::kLongestText);
      shape().controllerName = textOrDigest(owner["name"].view(), bounds::kLongestText);
    });
  }

  void readLabels() { parts_.labels = internEntries(metadata_["labels"]); }

  void readAnnotations() {
    parts_.annotations.reserve(metadata_["annotations"].memberCount());
    metadata_["annotations"].forEachMember([&](std::string_view key, const Json& value) {
      if (key == "kubernetes.io/config.mirror") shape().mirror = true;
      if (key == model::names::kDetached && value.view().size() <= bounds::kLongestText) {
        if (auto detachment = decodeDetachment(value.view())) shape().detachment = std::move(*detachment);
      }
      if (key != "kubectl.kubernetes.io/last-applied-configuration") parts_.annotations.emplace_back(key, value.view());
    });
  }

  void readTimes() {
    pod_.createdAt = metadata_["creationTimestamp"].time().value_or(model::WallTime{});
    pod_.deleteBy = metadata_["deletionTimestamp"].time();
    pod_.deletionGrace = std::chrono::seconds(std::max(metadata_["deletionGracePeriodSeconds"].int32(), 0));
    pod_.startedAt = status()["startTime"].time();
  }

  void readState() {
    pod_.phase = decodePhase(status()["phase"].view());
    status()["conditions"].forEach([&](const Json& condition) {
      if (condition["type"].view() != "Ready") return;
      pod_.ready = condition["status"].view() == "True";
      pod_.readySince = condition["lastTransitionTime"].time().value_or(model::WallTime{});
    });
    pod_.version = versionNumber(metadata_["resourceVersion"].view()).value_or(0);
  }

  void readEvictionTerms() {
    shape().priority = spec()["priority"].int32();
    shape().gracePeriod = spec()["terminationGracePeriodSeconds"].seconds(30);
    spec()["volumes"].forEach([&](const Json& volume) {
      const Json dir = volume["emptyDir"];
      if (dir) shape().emptyDirs.push_back(volume["name"].text());
      if (dir["medium"].view() == "Memory") shape().memoryDirs.push_back(volume["name"].text());
    });
    shape().podGroup = podGroupOf(spec());
    shape().tolerations = spec()["tolerations"].map(decodeToleration);
  }

  void readRequests() {
    Requests requests = decodeRequests(spec(), status());
    shape().requests = std::move(requests.amounts);
    shape().outline = shape().omitted.extendedResources = requests.cutShort;
    shape().cpuLimit = limitOf(spec(), "cpu", &model::Quantity::milli);
    shape().memoryLimit = limitOf(spec(), "memory", &model::Quantity::whole);
    shape().priorityClass = textOrDigest(spec()["priorityClassName"].view(), bounds::kLongestText);
  }

  void readConstraints() { shape().constraints = decodeConstraints(metadata_, spec()); }

  Json object_;
  Json metadata_;
  model::Pod pod_;
  PodParts parts_;
};

model::Pod decodePod(const Json& object) {
  return PodReader(object).read();
}

}  // namespace

template <>
Kind<model::Pod> kindOf() {
  return {{.apiVersion = "v1", .kind = "Pod", .plural = "pods", .pageSize = 250, .fields = podFields()}, decodePod};
}

}  // namespace draino::kube
