// Decodes the kinds that tenants write, and places the pods. An input is a line with two numbers, and then a snapshot.
// The numbers choose two of its lists or objects, whose content is repeated: a short input thus stands for a large one.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "draino/capacity/cluster.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/kube/snapshot.hpp"
#include "draino/kube/supporting.hpp"
#include "draino/model/selector.hpp"

namespace {

using namespace draino;

/// What lies between a pair of brackets or braces.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::vector<Span> containersOf(std::string_view json) {
  std::vector<Span> spans;
  std::vector<std::size_t> open;
  bool inText = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') inText = !inText;
    if (inText) continue;
    if (c == '[' || c == '{') open.push_back(at + 1);
    if ((c == ']' || c == '}') && !open.empty()) {
      if (open.back() < at) spans.push_back({open.back(), at});
      open.pop_back();
    }
  }
  return spans;
}

class Input {
 public:
  explicit Input(std::string_view bytes) : json_(bytes.substr(bytes.find('\n') + 1)) {
    const std::vector<Span> spans = containersOf(json_);
    std::istringstream line(std::string(bytes.substr(0, bytes.find('\n'))));
    for (std::size_t number = 0; !spans.empty() && repeated_.size() < 2 && line >> number;) {
      repeated_.push_back(spans[number % spans.size()]);
    }
    std::ranges::sort(repeated_, {}, &Span::begin);
    if (repeated_.size() == 2 && repeated_[1].begin <= repeated_[0].end) repeated_.pop_back();
  }

  /// In each copy, # becomes the copy's number.
  std::string repeated(int copies) const {
    std::string text;
    std::size_t done = 0;
    for (const Span& span : repeated_) {
      text += json_.substr(done, span.begin - done);
      for (int copy = 0; copy < copies; ++copy) {
        if (copy != 0) text += ',';
        for (const char c : json_.substr(span.begin, span.end - span.begin)) {
          c == '#' ? text.append(std::to_string(copy)) : text.append(1, c);
        }
      }
      done = span.end;
    }
    return text.append(json_.substr(done));
  }

 private:
  std::string_view json_;
  std::vector<Span> repeated_;
};

void require(bool holds, const char* fault) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", fault);
  std::abort();
}

template <class T>
std::vector<T> allOf(const kube::Snapshot& snapshot, const kube::Kind<T>& kind = kube::kindOf<T>()) {
  auto objects = snapshot.all(kind);
  return objects ? std::move(*objects) : std::vector<T>();
}

void checkWorkloads(const kube::Snapshot& snapshot) {
  for (const auto& deployment : allOf<model::Deployment>(snapshot)) {
    require(deployment.maxSurge >= 0, "maxSurge is negative");
    require(!deployment.recreates || deployment.maxSurge == 0, "a Deployment that recreates may surge");
  }
  constexpr std::size_t kLongestHash = 128;
  for (const auto& service : allOf<model::Service>(snapshot))
    require(service.hash.size() <= kLongestHash, "a Service's hash is kept whatever its length");
}

/// What `draino/detached` says is written back to the pod, so it must be fit for that.
void checkDetachment(const model::Pod& pod) {
  const std::string_view deployment = model::deploymentOf(pod);
  require(pod.shape->controllerName.starts_with(deployment) || pod.shape->detachment,
          "a pod's Deployment is not named by its owner");
  if (!pod.shape->detachment) return;
  const model::Detachment& detachment = *pod.shape->detachment;
  require(!model::checkLabelValue(detachment.hash), "a detached pod's hash is no label's value");
  require(!detachment.replicaSet.empty() && !detachment.replicaSetUid.empty(), "a detached pod has no ReplicaSet");
  require(static_cast<bool>(kube::decodeDetachment(kube::encodeDetachment(detachment))),
          "draino/detached cannot be read once it is written");
}

struct Scene {
  capacity::Cluster cluster;
  capacity::Request request{.source = "bad"};
};

/// All that the service does with objects before any drain.
Scene ingest(std::string json) {
  Scene scene;
  const auto snapshot = kube::Snapshot::parse(std::move(json));
  if (!snapshot) return scene;
  for (auto& node : allOf<model::Node>(*snapshot))
    scene.cluster.put(std::make_shared<const model::Node>(std::move(node)));
  for (const auto& ns : allOf<model::Namespace>(*snapshot)) scene.cluster.put(ns);
  for (const auto& budget : allOf<model::Pdb>(*snapshot)) {
    require(!budget.outline || !budget.selector, "a budget in outline has a selector");
  }
  for (const auto& api : model::supportingApis)
    scene.cluster.replace(api.kind, allOf(*snapshot, kube::supportingKind(api.kind)));
  checkWorkloads(*snapshot);
  std::size_t serial = 0;
  for (auto& decoded : allOf<model::Pod>(*snapshot)) {
    require(decoded.shape && decoded.labels && decoded.annotations.kept(), "a pod lacks a part");
    require(decoded.shape->unreadable.empty() || decoded.shape->outline, "an unreadable pod is no outline");
    checkDetachment(decoded);
    // The API server makes these unique.
    decoded.uid = decoded.uid.text() + '-' + std::to_string(serial++);
    const auto pod = std::make_shared<const model::Pod>(std::move(decoded));
    if (pod->node == scene.request.source) scene.request.pods.push_back(pod);
    scene.cluster.put(pod);
  }
  return scene;
}

void place(const Scene& scene) {
  for (const auto& placed : scene.cluster.place(scene.request).pods) {
    require(!placed.pod->shape->outline || placed.destination.empty(), "a pod in outline is said to fit");
    if (placed.shortfall) require(!capacity::describeCause(*placed.shortfall).empty(), "a shortfall has no reason");
  }
}

template <class Work>
double cpuSeconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Whether each byte costs over three times as much, once the repeated parts are eight times as long.
bool growsTooFast(const Input& input, int copies) {
  const auto perByte = [&](int count) {
    const std::string json = input.repeated(count);
    return cpuSeconds([&] { ingest(json); }) / static_cast<double>(json.size());
  };
  return perByte(copies) > 3 * perByte(copies / 8);
}

/// A slow input must show at each size and several times over, so that noise is no finding.
[[maybe_unused]] void requireSpeed(const Input& input) {
  constexpr std::array kCopies{128, 2048, 2048, 2048};
  require(!std::ranges::all_of(kCopies, [&](int copies) { return growsTooFast(input, copies); }),
          "reading the objects takes more than linear time");
  constexpr double kLongestPlacement = 10;
  const Scene scene = ingest(input.repeated(kCopies.front()));
  require(cpuSeconds([&] { place(scene); }) < kLongestPlacement, "a placement is not bounded");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Input input(std::string_view(reinterpret_cast<const char*>(data), size));
  const Scene scene = ingest(input.repeated(2));
  place(scene);
#ifdef DRAINO_FUZZ
  if (!scene.request.pods.empty()) requireSpeed(input);
#endif
  return 0;
}
