// usage: forecast_bench nodes COUNT | orders COUNT
// With `nodes`, prints the milliseconds of CPU that the forecast of such a fleet's roll takes, and the seconds that it
// gives. With `orders`, rolls so many random fleets in simulated time, and prints the mean and the worst of their times
// over the least possible.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <random>
#include <stdexcept>

#include "draino/options/service_options.hpp"
#include "draino/plan/roll_forecast.hpp"

namespace {

using namespace draino;
using namespace std::chrono_literals;

constexpr const char* kUsage = "usage: forecast_bench nodes COUNT | orders COUNT";
constexpr model::Duration kTurn = 5min;
constexpr int kWorkloadsPerNamespace = 10;

std::string nodeName(std::size_t index) {
  return fmt::format("node-{:05}", index);
}

class Fleet {
 public:
  /// `zones` gives each node's.
  Fleet(const std::vector<std::size_t>& zones, const std::string& keys) {
    const std::vector<std::string> flags{
        "--action={name: reboot, annotate: {example.com/reboot: now}, until: rebooted}",
        "--default-allowed-nodes=*",
        "--evict-statefulset-pods",
        "--drain-buffer=0s",
        "--cluster-max-concurrent-drains=2000",
        "--cluster-max-cordoned=100%",
        "--max-cordoned=100%"};
    inputs_.settings =
        options::parseServiceOptions(flags, [](const auto&) { return std::optional<std::string>(); })->settings;
    inputs_.time = std::chrono::sys_days(std::chrono::year(2030) / 1 / 7);
    inputs_.namespaces = {{.name = "team", .annotations = {{"draino/allowed-actions", "*"}}}};
    const std::string text = "{nodeSelector: '*', roll: r1, afterDrain: reboot, " + keys + '}';
    inputs_.configMaps["team"] = {.ns = "team", .data = model::Labels({{"config.yaml", text}})};
    inputs_.deployments.emplace();
    for (const model::SupportingApi& api : model::supportingApis) inputs_.supporting[api.kind];
    for (const model::WorkloadKind kind : model::kWorkloadKinds) inputs_.workloadSizes[kind];
    for (const std::size_t zone : zones) {
      const std::string name = nodeName(inputs_.nodes.size());
      inputs_.nodes.push_back(
          {.name = name,
           .uid = name,
           .createdAt = inputs_.time - 24h,
           .labels = {{"kubernetes.io/hostname", name}, {"topology.kubernetes.io/zone", std::to_string(zone)}},
           .conditions = {{"Ready", model::ConditionStatus::True}},
           .allocatable = {.cpu = 64'000, .memory = std::int64_t{256} << 30, .pods = 110}});
    }
  }

  /// One pod on each of the nodes. With `mostMissing`, it has a budget.
  void addWorkload(model::WorkloadKind kind, const std::vector<std::size_t>& nodes, int mostMissing, bool pinned) {
    const std::string name = fmt::format("app-{}", workloads_++);
    const std::string ns = fmt::format("owner-{}", workloads_ / kWorkloadsPerNamespace);
    const int size = static_cast<int>(nodes.size());
    const auto kinds = std::to_array({"ReplicaSet", "StatefulSet", "DaemonSet"});
    model::PodShape shape{.ns = ns, .controllerKind = kinds.at(static_cast<std::size_t>(kind))};
    shape.controllerName = shape.controllerUid = name;
    shape.requests.cpu = 500;
    model::Pod pod{.phase = model::PodPhase::Running};
    pod.shape = model::Shared(shape);
    pod.labels = model::Shared(model::Labels{{"app", name}});
    pod.annotations = model::Shared(model::Labels{});
    for (const std::size_t node : nodes) {
      pod.uid = pod.name = fmt::format("{}-{}", name, node);
      pod.node = nodeName(node);
      pod.ready = true;
      if (pinned) {
        shape.constraints.nodeSelector = {{"kubernetes.io/hostname", nodeName(node)}};
        pod.shape = model::Shared(shape);
      }
      inputs_.pods.push_back(pod);
    }
    inputs_.workloadSizes[kind].push_back({kind, ns, name, "", size});
    if (mostMissing == 0) return;
    inputs_.budgets.push_back({.ns = ns,
                               .name = name,
                               .selector = *model::parseSelector("app=" + name),
                               .disruptionsAllowed = mostMissing,
                               .currentHealthy = size,
                               .desiredHealthy = size - mostMissing,
                               .expectedPods = size});
  }

  model::Duration timeToRoll(const plan::AssumedTimes& times) const {
    const plan::RollForecast forecast = plan::forecastRolls(inputs_, {}, times).at(0);
    if (forecast.order.size() != inputs_.nodes.size()) throw std::runtime_error("the roll does not end");
    return forecast.takes;
  }

 private:
  plan::Inputs inputs_;
  int workloads_ = 0;
};

/// Each node has 3 DaemonSets' pods, and 27 of workloads of 40 pods, which are spread at random and all have a budget.
void timeForecast(std::size_t size) {
  std::vector<std::size_t> nodes(size);
  std::iota(nodes.begin(), nodes.end(), 0);
  std::vector<std::size_t> zones;
  std::ranges::transform(nodes, std::back_inserter(zones), [](std::size_t node) { return node % 3; });
  Fleet fleet(zones, "maxConcurrentDrains: 2%");
  std::mt19937_64 random(size);
  for (int layer = 0; layer < 30; ++layer) {
    std::ranges::shuffle(nodes, random);
    if (layer < 3) fleet.addWorkload(model::WorkloadKind::DaemonSet, nodes, 0, false);
    for (std::size_t first = 0; layer >= 3 && first < size; first += 40) {
      const auto some = std::span(nodes).subspan(first, std::min<std::size_t>(40, size - first));
      const auto kind = layer % 10 == 0 ? model::WorkloadKind::StatefulSet : model::WorkloadKind::ReplicaSet;
      fleet.addWorkload(kind, {some.begin(), some.end()}, std::min(4, static_cast<int>(some.size())), false);
    }
  }
  const std::clock_t start = std::clock();
  const model::Duration takes = fleet.timeToRoll({kTurn, 30s, 10s});
  fmt::print("{} {}\n", 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, takes / 1s);
}

/// Sets of nodes, as bits, and how many of each may be out at once.
using Limits = std::vector<std::pair<unsigned, int>>;

/// By trying every set of nodes for every round. All turns take as long, so no schedule gains by staggering them.
int fewestRounds(const std::vector<std::size_t>& zones, const Limits& limits, bool canary) {
  const unsigned all = (1U << zones.size()) - 1;
  std::vector<unsigned> ofZone(zones.size());
  for (std::size_t node = 0; node < zones.size(); ++node) ofZone.at(zones[node]) |= 1U << node;
  std::vector<bool> allowed(all + 1);
  std::vector<int> rounds(all + 1);
  for (unsigned set = 1; set <= all; ++set) {
    allowed[set] =
        std::ranges::any_of(ofZone, [&](unsigned zone) { return (set & ~zone) == 0; }) &&
        std::ranges::all_of(limits, [&](auto each) { return std::popcount(set & each.first) <= each.second; });
    rounds[set] = std::popcount(set);
    for (unsigned first = set; first != 0; first = (first - 1) & set) {
      if (allowed[first] && (set != all || !canary || std::has_single_bit(first)))
        rounds[set] = std::min(rounds[set], rounds[set ^ first] + 1);
    }
  }
  return rounds[all];
}

/// Up to 12 nodes in up to 3 zones, under up to 6 databases whose pods are pinned.
double timeOverBest(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](std::size_t least, std::size_t most) { return least + random() % (most - least + 1); };
  std::vector<std::size_t> zones(between(6, 12));
  const std::size_t lastZone = between(0, 1) * between(1, 2);
  for (std::size_t& zone : zones) zone = between(0, lastZone);
  const std::size_t atOnce = between(2, 5);
  const std::size_t canary = between(0, 1);
  Fleet fleet(zones, fmt::format("maxConcurrentDrains: {}, canary: {}", atOnce, canary));
  Limits limits{{~0U, atOnce}};
  for (std::size_t databases = between(1, 6); databases > 0; --databases) {
    std::vector<std::size_t> nodes;
    unsigned set = 0;
    for (const std::size_t size = between(2, 5); nodes.size() < size;) {
      const std::size_t node = between(0, zones.size() - 1);
      if ((set >> node & 1U) == 0) nodes.push_back(node);
      set |= 1U << node;
    }
    limits.emplace_back(set, nodes.size() > 3 ? between(1, 2) : 1);
    fleet.addWorkload(model::WorkloadKind::StatefulSet, nodes, limits.back().second, true);
  }
  const model::Duration best = kTurn * fewestRounds(zones, limits, canary > 0);
  const model::Duration ours = fleet.timeToRoll({kTurn, 0s, 0s});
  if (ours < best) throw std::runtime_error(fmt::format("fleet {} breaks a limit", seed));
  return std::chrono::duration<double>(ours) / best;
}

void compareOrders(std::size_t fleets) {
  std::vector<double> ratios;
  for (std::uint64_t seed = 1; seed <= fleets; ++seed) ratios.push_back(timeOverBest(seed));
  fmt::print("{} {}\n", std::reduce(ratios.begin(), ratios.end()) / static_cast<double>(fleets),
             std::ranges::max(ratios));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 3 ? argv[1] : "";
  if (mode != "nodes" && mode != "orders") throw std::invalid_argument(kUsage);
  (mode == "nodes" ? timeForecast : compareOrders)(std::stoul(argv[2]));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
