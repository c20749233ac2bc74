// Reads a snapshot on standard input, places every pod of one node, and prints a line for each:
// NAMESPACE/NAME, verdict, destination and reason, with tabs between them.

#include <fmt/core.h>

#include <iostream>
#include <sstream>
#include <stdexcept>

#include "draino/capacity/cluster.hpp"
#include "draino/kube/snapshot.hpp"
#include "draino/kube/supporting.hpp"

namespace {

using namespace draino;

template <class T>
T valueOf(model::Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

capacity::Placement placeAll(const kube::Snapshot& snapshot, const std::string& source) {
  capacity::Cluster cluster;
  capacity::Request request{.source = source};
  for (auto& pod : valueOf(snapshot.all<model::Pod>())) {
    const auto shared = std::make_shared<const model::Pod>(std::move(pod));
    if (shared->node == source) request.pods.push_back(shared);
    cluster.put(shared);
  }
  for (auto& node : valueOf(snapshot.all<model::Node>()))
    cluster.put(std::make_shared<const model::Node>(std::move(node)));
  for (const auto& ns : valueOf(snapshot.all<model::Namespace>())) cluster.put(ns);
  for (const auto& api : model::supportingApis) {
    cluster.replace(api.kind, valueOf(snapshot.all(kube::supportingKind(api.kind))));
  }
  return cluster.place(request);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: capacity_probe NODE < SNAPSHOT");
  std::ostringstream input;
  input << std::cin.rdbuf();
  for (const auto& placed : placeAll(valueOf(kube::Snapshot::parse(input.str())), argv[1]).pods) {
    fmt::print("{}/{}\t{}\t{}\t{}\n", placed.pod->ns(), placed.pod->name, toString(placed.verdict), placed.destination,
               placed.shortfall ? describeCause(*placed.shortfall) : "");
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
