#include "cluster/node_access.hpp"

#include <algorithm>

#include "cluster/ask.hpp"
#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

constexpr int kMostWriteRounds = 10;

std::vector<plan::NodeStanding> standingsOf(const std::vector<model::Node>& nodes) {
  std::vector<plan::NodeStanding> standings;
  standings.reserve(nodes.size());
  for (const model::Node& node : nodes) standings.push_back(plan::standingOf(node, {}));
  return standings;
}

}  // namespace

options::Flag selectorFlag() {
  return {"selector", options::Flag::Shape::Value, "The nodes with these labels", "SELECTOR", "Flags", 'l'};
}

model::Result<NodeChoice> NodeChoice::of(const Invocation& call) {
  NodeChoice choice;
  for (const std::string& name : call.line.arguments)
    choice.names.insert(name.substr(name.starts_with("node/") ? 5 : 0));
  const auto selectors = call.line.all("selector");
  if (selectors.empty()) return choice;
  if (selectors.size() > 1 || !choice.names.empty()) return model::Error{"give either nodes or one -l SELECTOR"};
  auto selector = model::parseSelector(selectors.front());
  if (!selector) return model::Error{"-l: " + selector.error().message};
  choice.selector = std::move(*selector);
  return choice;
}

model::Result<std::vector<model::Node>> NodeAccess::list(const NodeChoice& choice) {
  auto listed = source_.list<model::Node>();
  asTenant_ = listed.status == 403 && !call_.settings.configName.empty();
  if (!listed.error.empty()) return model::Error{listed.error};
  std::erase_if(listed.items, [&](const model::Node& node) {
    if (choice.empty()) return node.maintenance.history.empty() && node.maintenance.historyError.empty();
    return choice.selector ? !choice.selector->matches(node.labels) : !choice.names.contains(node.name);
  });
  return std::move(listed.items);
}

NodeAccess::Standings NodeAccess::ask(const NodeChoice& choice, plan::Question question) {
  question.nodes = choice.names;
  question.selector = choice.selector;
  auto answer = askService(call_, source_, question);
  if (!answer) return answer.error();
  notes_ = std::move(answer->notes);
  return std::move(answer->standings);
}

NodeAccess::Standings NodeAccess::look(const NodeChoice& choice) {
  if (!asTenant_) {
    const auto nodes = list(choice);
    if (nodes) return standingsOf(*nodes);
    if (!asTenant_) return nodes.error();
  }
  return ask(choice, {.id = newQuestionId(), .command = plan::Question::Command::History});
}

NodeAccess::Standings NodeAccess::write(const NodeChoice& choice, const PatchFor& patchFor,
                                        const plan::Question& asTenant) {
  auto nodes = list(choice);
  if (!nodes) return asTenant_ ? ask(choice, asTenant) : nodes.error();
  const std::vector<plan::NodeStanding> before = standingsOf(*nodes);
  for (const std::string& name : choice.names) {
    if (findStanding(before, name) == nullptr) return model::Error{"there is no node " + model::quote(name)};
  }
  if (before.empty()) return model::Error{"no node matches -l"};
  for (int round = 1;; ++round) {
    NodeChoice changed;
    for (const model::Node& node : *nodes) {
      const plan::PatchIfAny patch = patchFor(node);
      if (!patch) return patch.error();
      const model::Outcome outcome = *patch ? source_.patchNode(**patch) : model::Outcome();
      if (outcome.kind == model::Outcome::Kind::Done || outcome.kind == model::Outcome::Kind::Gone) continue;
      asTenant_ = outcome.forbidden && !call_.settings.configName.empty();
      if (asTenant_) return ask(choice, asTenant);
      if (outcome.kind != model::Outcome::Kind::Conflict || round == kMostWriteRounds) {
        return model::Error{node.name + ": " + outcome.message};
      }
      changed.names.insert(node.name);
    }
    if (changed.empty()) return before;
    nodes = list(changed);
    if (!nodes) return nodes.error();
  }
}

NodeAccess::Standings NodeAccess::request(const NodeChoice& choice, const model::DrainRequest& request) {
  return write(choice, [&](const model::Node& node) { return plan::patchToRequest(node, request); },
               {.id = request.id, .command = plan::Question::Command::Drain, .request = request});
}

NodeAccess::Standings NodeAccess::release(const NodeChoice& choice) {
  return write(choice, [](const model::Node& node) { return plan::patchToRelease(node, {}); },
               {.id = newQuestionId(), .command = plan::Question::Command::Release});
}

std::set<std::string> namesOf(const std::vector<plan::NodeStanding>& nodes) {
  std::set<std::string> names;
  for (const plan::NodeStanding& node : nodes) names.insert(node.name);
  return names;
}

const plan::NodeStanding* findStanding(const std::vector<plan::NodeStanding>& nodes, const std::string& name) {
  const auto found = std::ranges::find(nodes, name, &plan::NodeStanding::name);
  return found == nodes.end() ? nullptr : &*found;
}

}  // namespace draino::cli
