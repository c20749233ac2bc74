#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "eligibility.hpp"
#include "inventory.hpp"

namespace draino::capacity {

/// A number from 0 to 1 that looks random, and is the same for the same name and rehearsal.
double lot(std::string_view name, std::uint32_t rehearsal);

/// A pod that arrives on a node or leaves it, on paper.
struct Move {
  const model::PodShape* shape = nullptr;
  Resident resident;
  /// 1 or -1.
  int weight = 1;
};

/// One placement's changes, laid over an inventory that it never alters.
class Paper {
 public:
  /// A node that may take pods.
  struct Candidate {
    HostId host = 0;
    /// Free CPU plus free memory, each as a share of the largest candidate's.
    double score = 0;
  };

  /// With a `rehearsal` above 0, nodes are scored roughly as kube-scheduler does, and that number decides near ties.
  Paper(const Inventory& inventory, const Request& request, std::uint32_t rehearsal);

  const Inventory& inventory() const { return inventory_; }
  const Catalog& catalog() const { return inventory_.catalog; }
  const model::Node& node(HostId host) const { return *inventory_.hosts[host].node; }
  /// By name.
  const std::vector<Candidate>& candidates() const { return candidates_; }
  /// The candidates in blocks, and the top score of each, so that a search for the best can pass over most of them.
  std::span<const Candidate> block(std::size_t number) const;
  const std::vector<double>& topScores() const { return topScores_; }
  const model::Resources& used(HostId host) const { return *used_[host]; }
  const std::vector<Move>& moves() const { return moves_; }
  /// Counts the source as cordoned, which it will be.
  bool cordoned(HostId host) const { return host == closedSource_ || node(host).unschedulable; }
  /// With arrivals, and without the pods that were lifted.
  std::vector<const model::Pod*> podsOn(HostId host) const;

  /// Takes a bound pod off its node.
  void lift(const model::Pod& pod);
  void arrive(const model::Pod& pod, HostId host);

  const Domains& domains(const std::string& label) const { return inventory_.domains(label); }
  Eligibility& eligibility(const model::PodShape& shape);

 private:
  static constexpr std::size_t kBlockSize = 64;

  struct Altered {
    std::vector<const model::Pod*> pods;
    model::Resources used;
  };

  Altered& alter(HostId host);
  void rescore(HostId host);
  double score(HostId host) const;
  double topScoreOf(std::size_t number) const;

  const Inventory& inventory_;
  std::uint32_t rehearsal_;
  std::optional<HostId> closedSource_;
  std::vector<Candidate> candidates_;
  std::vector<double> topScores_;
  std::int64_t largestCpu_ = 1;
  std::int64_t largestMemory_ = 1;
  /// By HostId. Points into the inventory, or into `altered_`.
  std::vector<const model::Resources*> used_;
  std::unordered_map<HostId, Altered> altered_;
  std::vector<Move> moves_;
  std::deque<Eligibility> eligibilities_;
};

}  // namespace draino::capacity
