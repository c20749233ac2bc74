// The cluster as it would be after the moves of one placement so far.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "eligibility.hpp"
#include "inventory.hpp"

namespace draino::capacity {

/// A number from 0 to 1 that looks random, and is the same for the same name and attempt.
double lot(std::string_view name, std::uint32_t attempt);

/// A pod that arrives on a node or leaves it in a trial.
struct Move {
  const model::PodShape* shape = nullptr;
  Resident resident;
  /// 1 or -1.
  int weight = 1;
  /// Its anti-affinity bears on other namespaces.
  bool repelsAcross = false;
};

/// The steps that the pods of one request may take, which grow with the cluster. Pending pods get as many again.
std::size_t stepsAllowed(const Inventory& inventory);

/// A term of anti-affinity that reaches other namespaces is tried on every pod that is placed. It counts this many
/// times over, so that such terms can take only a part of the steps of a full node's pods.
inline constexpr std::size_t kAcrossNamespacesFactor = 400;

/// One placement's changes, laid over an inventory that it never alters.
class Trial {
 public:
  /// A node that may take pods.
  struct Candidate {
    HostId host = 0;
    /// Free CPU plus free memory, each as a share of the largest candidate's. Far lower for a node with a pod
    /// whose rules are not known in full.
    double score = 0;
  };

  /// With a `attempt` above 0, nodes are scored roughly as kube-scheduler does, and that number decides near ties.
  Trial(const Inventory& inventory, const Request& request, std::uint32_t attempt);

  const Inventory& inventory() const { return inventory_; }
  const Catalog& catalog() const { return inventory_.catalog; }
  const model::Node& node(HostId host) const { return *inventory_.hosts[host].node; }
  /// By name.
  const std::vector<Candidate>& candidates() const { return candidates_; }
  /// The candidates in blocks, and the top score of each, so that a search for the best can pass over most of them.
  std::span<const Candidate> block(std::size_t number) const;
  const std::vector<double>& topScores() const { return topScores_; }
  const Load& load(HostId host) const { return *loads_[host]; }
  const model::Resources& used(HostId host) const { return load(host).used; }
  Effort& effort() const { return effort_; }
  const std::vector<Move>& moves() const { return moves_; }
  /// Counts the source as cordoned, which it will be.
  bool cordoned(HostId host) const { return host == closedSource_ || node(host).unschedulable; }
  /// With arrivals, and without the pods that were lifted. Once the lifting is done, the list only grows.
  const std::vector<const model::Pod*>& podsOn(HostId host) const { return alter(host).pods; }
  /// The host ports of podsOn(), by number.
  const std::multimap<std::int32_t, const model::HostPort*>& portsOn(HostId host) const;
  /// Whether other namespaces' pods heed this one's anti-affinity. If there is too much of it in the cluster, they do
  /// not heed the namespaces that have most.
  bool heeds(const std::string& ns) const { return !unheeded_.contains(ns); }

  /// Takes a bound pod off its node. All lifting comes before any pod is tried.
  void lift(const model::Pod& pod);
  void arrive(const model::Pod& pod, HostId host);

  const Domains& domains(const std::string& label) const { return inventory_.domains(label); }
  Eligibility& eligibility(const model::PodShape& shape);

 private:
  static constexpr std::size_t kBlockSize = 64;

  struct Altered {
    std::vector<const model::Pod*> pods;
    Load load;
    /// Of the first `podsWithPorts` pods.
    std::multimap<std::int32_t, const model::HostPort*> ports;
    std::size_t podsWithPorts = 0;
  };

  Altered& alter(HostId host) const;
  void chooseUnheeded();
  void rescore(HostId host);
  double score(HostId host) const;
  double topScoreOf(std::size_t number) const;

  const Inventory& inventory_;
  std::uint32_t attempt_;
  std::optional<HostId> closedSource_;
  std::vector<Candidate> candidates_;
  std::vector<double> topScores_;
  std::int64_t largestCpu_ = 1;
  std::int64_t largestMemory_ = 1;
  /// By HostId. Points into the inventory, or into `altered_`.
  mutable std::vector<const Load*> loads_;
  mutable std::unordered_map<HostId, Altered> altered_;
  mutable Effort effort_;
  std::set<std::string> unheeded_;
  /// By HostId: whether it has a pod whose anti-affinity is not heeded.
  std::vector<bool> hasUnheeded_;
  std::vector<Move> moves_;
  std::deque<Eligibility> eligibilities_;
};

}  // namespace draino::capacity
