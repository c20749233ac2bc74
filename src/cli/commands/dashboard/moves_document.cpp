#include "commands/dashboard/moves_document.hpp"

#include <map>
#include <set>

#include "cluster/ask.hpp"
#include "draino/plan/moves.hpp"

namespace draino::cli::dashboard {
namespace {

model::Result<plan::Answer> readMoves(const Sources& sources) {
  if (const plan::Inputs* cluster = sources.cluster())
    return plan::Answer{.moves = plan::findMoves(*cluster, sources.onlyNamespace())};
  if (auto fault = sources.whyNotToAsk()) return *fault;
  return askService(sources.call, sources.source, {.id = newQuestionId(), .command = plan::Question::Command::Moves});
}

}  // namespace

model::Result<yaml::Node> movesDocument(const Sources& sources) {
  const std::string ns = sources.onlyNamespace();
  if (ns.empty()) return model::Error{"name a namespace with -n"};
  const auto answer = readMoves(sources);
  if (!answer) return answer.error();
  kube::Listed<std::vector<model::Pod>> own;
  if (sources.cluster() == nullptr && !answer->moves.empty()) own = sources.source.list<model::Pod>({.ns = ns});
  if (!own.error.empty()) return model::Error{own.error};

  // By node, and then by workload.
  std::map<std::string, std::map<std::string, std::vector<std::string>>> pods;
  for (const model::Pod& pod : sources.cluster() != nullptr ? sources.cluster()->pods : own.items) {
    if (pod.ns() == ns && !pod.finished() && !pod.deleteBy && !pod.shape->mirror)
      pods[pod.node.text()][model::workloadName(pod)].push_back(pod.name);
  }
  std::set<std::string> staying;
  for (const auto& [node, workloads] : pods) {
    for (const auto& [workload, names] : workloads) staying.insert(workload);
  }
  using yaml::Node;
  Node moves = Node::list();
  for (const plan::Move& move : answer->moves) {
    for (const auto& [workload, names] : pods[move.node]) {
      staying.erase(workload);
      Node& json = moves.children.emplace_back(Node::map());
      json.add("workload", Node::string(workload)).add("pods", textList(names)).add("node", Node::string(move.node));
      json.add("begun", Node::boolean(move.begun))
          .add("from", timeOrNull(move.from))
          .add("until", timeOrNull(move.until));
    }
  }
  return Node::map()
      .add("moves", std::move(moves))
      .add("staying", textList({staying.begin(), staying.end()}))
      .add("notes", textList(answer->notes));
}

}  // namespace draino::cli::dashboard
