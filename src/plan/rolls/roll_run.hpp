// Follows each policy's planned work through one run in simulated time.
#pragma once

#include <map>
#include <set>
#include <string>

#include "rolls/simulated_cluster.hpp"

namespace draino::plan {

class RollRun {
 public:
  struct Work {
    /// Without its limit.
    RollForecast forecast;
    /// How long each limit held the next node.
    std::map<drain::Pace, model::Duration> waits;
    /// Those that have settled, by start and node.
    std::map<std::pair<model::WallTime, std::string>, WaveForecast> turns;
    /// The waves that follow them in a run that was cut short.
    std::vector<WaveForecast> later;
    /// As at the start.
    std::optional<drain::WorkLeft> left;
  };

  /// The scene must outlive it.
  RollRun(const Scene& scene, Rules rules)
      : scene_(scene), rules_(std::move(rules)), cluster_(scene, rules_), start_(cluster_.now()) {}

  /// Takes one small step. Returns false once every turn has settled, none will any more, or enough is known.
  bool advance();
  /// By policy.
  std::map<std::string, Work> finish();

 private:
  void findWork();
  void noteEndedTurns();
  void noteWaits(model::Duration wait);
  /// Gives the nodes that are still due the turns that they would have at the pace so far.
  void extrapolate();

  const Scene& scene_;
  Rules rules_;
  SimulatedCluster cluster_;
  model::Moment start_;
  bool begun_ = false;
  std::map<std::string, Work> work_;
  /// By node, the policies in whose work its turn has yet to settle.
  std::map<std::string, std::set<std::string>> due_;
  model::Duration patience_{};
  model::Instant lastProgress_;
  std::size_t stepsSinceProgress_ = 0;
  std::size_t sampleEvery_ = 1;
  std::size_t waits_ = 0;
  /// Those that have settled, but for canaries.
  std::size_t turnsHad_ = 0;
  std::size_t gangNodes_ = 0;
  bool cutShort_ = false;
};

}  // namespace draino::plan
