// usage: roll_bench NODES [roll|requests|tenant-requests]
// Prints the milliseconds of CPU that the core takes to reboot so many nodes, in virtual time.

#include <fmt/core.h>

#include <ctime>
#include <stdexcept>

#include "../scenarios/stage.hpp"

namespace {

using namespace draino;
using namespace std::chrono_literals;

constexpr const char* kUsage = "usage: roll_bench NODES [roll|requests|tenant-requests]";
constexpr int kPodsPerNode = 10;

/// The pods of four neighbouring nodes belong to one workload.
class Workloads {
 public:
  void addPods(scenarios::Stage& stage, const std::string& node, const std::string& generation) {
    if (nodes_++ % 4 == 0) {
      const model::PodShape shape{.ns = "team", .controllerKind = "ReplicaSet", .requests = {.cpu = 1000}};
      pattern_.shape = model::Shared(shape);
      pattern_.annotations = pattern_.labels = model::Shared(model::Labels{{"app", node}});
    }
    for (int number = 0; number < kPodsPerNode; ++number) {
      model::Pod pod = pattern_;
      pod.uid = pod.name = fmt::format("{}-{}-{}", node, generation, number);
      pod.node = node;
      stage.putPod(std::move(pod));
    }
  }

 private:
  model::Pod pattern_{.phase = model::PodPhase::Running};
  std::size_t nodes_ = 0;
};

void populate(scenarios::Stage& stage, Workloads& workloads, std::size_t nodes) {
  stage.flags = {"--action={name: reboot, annotate: {example.com/reboot: now}, until: rebooted}",
                 "--default-allowed-nodes=*", "--cluster-max-concurrent-drains=20"};
  stage.namespaces["team"] = {.name = "team", .annotations = {{"draino/allowed-actions", "*"}}};
  stage.restart();
  for (std::size_t index = 0; index < nodes; ++index) {
    const std::string name = fmt::format("node-{:05}", index);
    model::Node& node = stage.nodes[name] = {.name = name, .uid = name};
    node.conditions = {{"Ready", model::ConditionStatus::True}};
    node.allocatable = {.cpu = 32'000, .memory = std::int64_t{128} << 30, .pods = 110};
    node.createdAt = stage.now.wall - 24h;
    stage.publish(node);
    workloads.addPods(stage, name, "old");
  }
  stage.settle();
}

std::size_t rebootMarkedNodes(scenarios::Stage& stage, Workloads& workloads) {
  constexpr std::string_view kMarked = " runs reboot";
  std::size_t rebooted = 0;
  for (const std::string& line : stage.takeTranscript()) {
    for (std::size_t end = line.find(kMarked); end != std::string::npos; end = line.find(kMarked, end + 1)) {
      const std::size_t start = line.rfind("node-", end);
      model::Node& node = stage.nodes.at(line.substr(start, end - start));
      node.info.bootId = "new";
      stage.publish(node);
      workloads.addPods(stage, node.name, "new");
      ++rebooted;
    }
  }
  return rebooted;
}

void begin(scenarios::Stage& stage, std::string_view work) {
  if (work == "roll") {
    stage.policies["team"] =
        "{nodeSelector: '*', roll: r1, afterDrain: reboot, maxConcurrentDrains: 5, drainBuffer: 0}";
    return stage.loadPolicy("team");
  }
  if (work != "requests" && work != "tenant-requests") throw std::invalid_argument(kUsage);
  for (auto& [name, node] : stage.nodes) {
    node.maintenance.request =
        model::DrainRequest{.reason = "firmware", .then = "reboot", .ns = work == "requests" ? "" : "team"};
    stage.publish(node);
  }
}

double millisecondsToRoll(std::size_t nodes, std::string_view work) {
  scenarios::Stage stage;
  Workloads workloads;
  populate(stage, workloads, nodes);
  const std::clock_t start = std::clock();
  begin(stage, work);
  for (std::size_t rebooted = 0, minutes = 0; rebooted < nodes; ++minutes) {
    if (minutes > nodes) throw std::runtime_error("the roll does not end");
    stage.settle();
    stage.wait(1min);
    stage.engine->tenantReport("team");
    rebooted += rebootMarkedNodes(stage, workloads);
  }
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw std::invalid_argument(kUsage);
  fmt::print("{}\n", millisecondsToRoll(std::stoul(argv[1]), argc == 3 ? argv[2] : "roll"));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
