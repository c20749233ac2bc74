// usage: placement_bench NODES PODS
// Prints three medians, in milliseconds of CPU: placing the 110 pods of one node, the same just after a node has
// joined, and one plain pass of resource checks.

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <stdexcept>

#include "draino/capacity/cluster.hpp"

namespace {

using namespace draino;

constexpr std::size_t kMovingPods = 110;
constexpr std::size_t kPodsPerWorkload = 40;
constexpr const char* kHostLabel = "kubernetes.io/hostname";
constexpr const char* kZoneLabel = "topology.kubernetes.io/zone";

capacity::NodePtr makeNode(std::size_t index) {
  model::Node node{.name = fmt::format("ip-10-{}-{}-17.eu-west-1.compute.internal", index / 250, index % 250)};
  node.labels = {{kHostLabel, node.name}, {kZoneLabel, fmt::format("eu-west-1-{}", index % 3)}};
  for (int other = 0; other < 12; ++other) node.labels.set(fmt::format("example.com/label-{}", other), "value");
  node.conditions = {{"Ready", model::ConditionStatus::True}};
  node.allocatable = {.cpu = 32'000, .memory = std::int64_t{128} << 30, .pods = 110};
  return std::make_shared<const model::Node>(std::move(node));
}

/// One workload in ten has anti-affinity or spread.
model::Pod makeWorkload(std::size_t number) {
  const std::string app = fmt::format("service-{}", number);
  const model::Selector peers{{{"app", model::Requirement::Operator::In, {app}}}};
  model::PodShape shape{.ns = fmt::format("team-{}", number % 1000), .controllerKind = "ReplicaSet"};
  shape.requests = {.cpu = 70 + static_cast<std::int64_t>(number % 19) * 25, .memory = 512 << 20};
  if (number % 20 == 0) shape.constraints.antiAffinity = {{kHostLabel, peers, {shape.ns}}};
  if (number % 20 == 10) shape.constraints.spread = {{kZoneLabel, peers}};
  return {.shape = model::Shared(std::move(shape)),
          .labels = model::Shared(model::Labels{{"app", app}}),
          .phase = model::PodPhase::Running};
}

struct Free {
  std::int64_t cpu, memory, pods;
};

struct Scene {
  Scene(std::size_t nodeCount, std::size_t podCount) {
    for (std::size_t index = 0; index < nodeCount; ++index) {
      const capacity::NodePtr& node = nodes.emplace_back(makeNode(index));
      free.push_back({node->allocatable.cpu, node->allocatable.memory, node->allocatable.pods});
      cluster.put(node);
    }
    request.source = nodes[0]->name;
    request.excluded = [this](const model::Node& node) { return node.name == request.source; };
    model::Pod workload;
    for (std::size_t index = 0; index < podCount; ++index) {
      if (index % kPodsPerWorkload == 0) workload = makeWorkload(index / kPodsPerWorkload);
      // The node that is drained has one pod of each of the first workloads.
      const bool moves = index % kPodsPerWorkload == 0 && request.pods.size() < kMovingPods;
      add(workload, index, moves ? 0 : 1 + index % (nodeCount - 1));
    }
  }

  void add(model::Pod pod, std::size_t index, std::size_t host) {
    pod.name = pod.uid = fmt::format("pod-{}", index);
    pod.node = nodes[host]->name;
    const model::Resources& requests = pod.shape->requests;
    free[host] = {free[host].cpu - requests.cpu, free[host].memory - requests.memory, free[host].pods - 1};
    const auto shared = std::make_shared<const model::Pod>(std::move(pod));
    if (host == 0) request.pods.push_back(shared);
    cluster.put(shared);
  }

  bool plainPass() const {
    return std::ranges::all_of(request.pods, [&](const capacity::PodPtr& pod) {
      const model::Resources& wanted = pod->shape->requests;
      const auto fits = [&](const Free& room) {
        return wanted.cpu <= room.cpu && wanted.memory <= room.memory && room.pods > 0;
      };
      return std::ranges::count_if(free, fits) > 1;
    });
  }

  std::vector<capacity::NodePtr> nodes;
  std::vector<Free> free;
  capacity::Cluster cluster;
  capacity::Request request;
};

template <class Work>
double medianMilliseconds(Work everyPodFits) {
  std::vector<double> runs;
  for (int run = 0; run < 101; ++run) {
    const std::clock_t started = std::clock();
    if (!everyPodFits()) throw std::runtime_error("a pod does not fit");
    runs.push_back(1000 * static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC);
  }
  std::ranges::sort(runs);
  return runs[runs.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 || std::stoul(argv[1]) < 2) throw std::runtime_error("usage: placement_bench NODES PODS");
  Scene scene(std::stoul(argv[1]), std::stoul(argv[2]));
  const auto place = [&] { return scene.cluster.place(scene.request).verdict() == capacity::Verdict::Yes; };
  const auto placeAfterJoin = [&] {
    scene.cluster.put(makeNode(scene.nodes.size()));
    const bool fits = place();
    scene.cluster.removeNode(makeNode(scene.nodes.size())->name);
    return fits;
  };
  fmt::print("{} {} {}\n", medianMilliseconds(place), medianMilliseconds(placeAfterJoin),
             medianMilliseconds([&] { return scene.plainPass(); }));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
