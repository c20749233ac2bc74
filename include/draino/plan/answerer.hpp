// A tenant's questions to the running service, and how they are answered.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/engine.hpp"
#include "draino/plan/audit.hpp"
#include "draino/plan/changes.hpp"
#include "draino/plan/moves.hpp"
#include "draino/plan/requests.hpp"
#include "draino/plan/roll_forecast.hpp"
#include "draino/plan/work.hpp"

namespace draino::plan {

/// What a tenant that may not read the cluster asks of the running service.
struct Question {
  enum class Command : std::uint8_t { Plan, Audit, History, Drain, Release, Roll, Turns, Moves };

  std::string id;
  Command command = Command::Plan;
  /// Those of --node, or those that the command is about.
  std::set<std::string> nodes;
  /// The data of the ConfigMap that -f tries.
  std::optional<model::Labels> config;
  /// In place of `nodes`, for History and Drain.
  std::optional<model::Selector> selector;
  /// For Drain; for Plan, what `nodes` are supposed to have. Its id and namespace are the question's.
  std::optional<model::DrainRequest> request;
  /// For Roll and Turns: the name that the user gave, if any.
  std::string policy;
  /// For Turns: the last answer's `continueAfter`.
  std::string after;
  /// For Plan: the text of --assume.
  std::string assume;
  /// Not stored: the service has rejected the present text of the asker's ConfigMap.
  bool textRejected = false;
};

/// It holds only what that tenant may see.
struct Answer {
  std::string id;
  /// Why there is no answer. Usually empty.
  std::string refusal;
  /// Of the tried config.
  std::vector<std::string> errors;
  /// Not every node was looked at.
  bool partial = false;
  std::vector<std::string> notes;
  std::vector<NodeForecast> nodes;
  std::optional<std::vector<Change>> changes;
  Audit audit;
  std::vector<NodeStanding> standings;
  /// For Roll and Turns.
  std::optional<Work> work;
  /// In the order of pageKeyOf(). If more follow, `partial` is set, and `continueAfter` asks for them.
  std::vector<drain::TurnReport> turns;
  std::string continueAfter;
  /// For Plan. They lack their `order`.
  std::vector<RollForecast> rolls;
  std::vector<Move> moves;
  /// Not stored: what must be written to nodes before the answer is.
  std::vector<model::NodePatch> patches;
  /// Not stored: the granted nodes that it names, which must still be granted when it is written.
  std::set<std::string> grantedNodes;
};

/// Works out an answer in small steps, between which the engine may change. Its memory is bounded.
class Answerer {
 public:
  Answerer(const drain::Engine& engine, const policy::Settings& settings, const std::string& ns, Question question);
  Answerer(const Answerer&) = delete;
  Answerer& operator=(const Answerer&) = delete;
  ~Answerer();

  /// Looks at one more node. Returns false once there is nothing left to do.
  bool advance();
  /// Call it once, at any time: the answer says if it is partial.
  Answer finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace draino::plan
