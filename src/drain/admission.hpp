#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "decision.hpp"

namespace draino::drain {

/// The pods of a drain by `owner` that need room elsewhere.
std::vector<PodPtr> podsToMove(const World& world, const TrackedNode& tracked, const Rule& owner);
/// Sets aside room for a drain that is starting, or that was found under way.
void bookDrain(World& world, TrackedNode& tracked, capacity::Placement placement);

/// Hands out cordon and drain slots: to the platform first, then round the waiting tenants in turn.
class Admission {
 public:
  using Commit = std::function<void(TrackedNode&, Decision)>;

  Admission(World& world, Commit commit) : world_(world), commit_(std::move(commit)) {}

  /// With no line, takes the node out.
  void place(const std::string& node, std::optional<Line> line);
  /// A slot may have come free, or a waiting node may be able to take one.
  void request() { requested_ = true; }
  void forgetTenant(const std::string& ns);

  void run();
  std::optional<model::Instant> nextRun() const;

 private:
  using Queue = std::deque<TrackedNode*>;
  enum class Served : std::uint8_t { One, Nobody, OutOfTime };

  void heedRelief();
  void listMisfitsToRetry();
  bool runLine(Line line);
  std::vector<std::pair<std::string, Queue>> queuesOf(Line line);
  Served serve(Queue& queue);
  void start(TrackedNode& tracked, Decision decision, std::optional<capacity::Placement> placement);

  World& world_;
  Commit commit_;
  std::map<std::string, Line> waiting_;
  /// Held for capacity. They stay out of the line until there may be room, or until they change.
  std::set<std::string> setAside_;
  /// The misfits that are still to be placed again since the last relief, longest waiting first.
  std::deque<std::string> toRetry_;
  std::map<std::pair<std::string, Line>, std::uint64_t> lastTurns_;
  std::uint64_t turns_ = 0;
  bool requested_ = false;
  bool unfinished_ = false;
  bool anyMisfit_ = false;
  int placementsLeft_ = 0;
  model::Instant nextRelief_;
};

}  // namespace draino::drain
