#include "work_command.hpp"

#include <algorithm>

namespace draino::plan {
namespace {

constexpr std::size_t kMostTurnsPerPage = 200;
constexpr auto kAsTenant = drain::Preview::Reader::Tenant;

}  // namespace

WorkCommand::WorkCommand(const drain::Engine& engine, const std::string& ns, const Question& question)
    : engine_(engine), ns_(ns), answer_{question.id}, cursor_(question.after) {
  auto work = findWork(engine, ns, question.policy, kAsTenant);
  if (!work) {
    answer_.refusal = work.error().message;
    return;
  }
  answer_.work = std::move(*work);
  answer_.work->textRejected = question.textRejected;
  if (question.command != Question::Command::Turns) return;
  answer_.partial = true;
  answer_.continueAfter = question.after;
  // The page needs their room.
  answer_.work->failureIds.clear();
  answer_.work->excusesInUse.clear();
}

bool WorkCommand::advance() {
  if (!answer_.partial || answer_.turns.size() >= kMostTurnsPerPage) return false;
  const std::optional<std::string> node = engine_.nodeAfter(cursor_);
  if (!node) {
    addGoneNodes();
    return false;
  }
  cursor_ = *node;
  // Not even the place to go on from may name another node.
  if (!engine_.isGranted(ns_, cursor_)) return true;
  answer_.continueAfter = cursor_;
  if (auto turn = engine_.turnReport(answer_.work.value().policy, cursor_, kAsTenant))
    answer_.turns.push_back(std::move(*turn));
  return true;
}

void WorkCommand::addGoneNodes() {
  std::vector<drain::TurnReport> gone = engine_.turnsOfGoneNodes(answer_.work.value().policy, kAsTenant);
  std::erase_if(gone, [&](const drain::TurnReport& turn) { return pageKeyOf(turn) <= cursor_; });
  std::ranges::sort(gone, {}, pageKeyOf);
  std::ranges::move(gone, std::back_inserter(answer_.turns));
  answer_.partial = false;
  answer_.continueAfter.clear();
}

/// A node may have left the grant since it was looked at.
void WorkCommand::keepWithinGrant() {
  const auto isHidden = [&](const std::string& node) {
    if (engine_.node(node) == nullptr) return false;
    if (!engine_.isGranted(ns_, node)) return true;
    answer_.grantedNodes.insert(node);
    return false;
  };
  drain::RollReport& report = answer_.work.value().report;
  std::erase_if(report.next, isHidden);
  for (drain::FailureReport& failure : report.failures) {
    if (isHidden(failure.node)) failure.node.clear();
  }
  std::erase_if(answer_.turns, [&](const drain::TurnReport& turn) { return !turn.gone && isHidden(turn.node); });
}

Answer WorkCommand::finish() {
  if (answer_.work) keepWithinGrant();
  return std::move(answer_);
}

}  // namespace draino::plan
