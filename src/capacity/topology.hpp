// The fit rules for pod affinity, anti-affinity and topology spread.
#pragma once

#include <vector>

#include "findings.hpp"
#include "trial.hpp"

namespace draino::capacity {

/// A number of pods for each domain of one topology key.
class Tally {
 public:
  explicit Tally(const Domains& domains) : domains_(&domains), counts_(domains.count()) {}

  const Domains& domains() const { return *domains_; }
  bool covers(HostId host) const { return domains_->of[host] != Domains::none; }
  /// In the host's domain. Zero if it has none.
  int at(HostId host) const { return covers(host) ? counts_[domains_->of[host]] : 0; }
  bool empty() const;
  void add(HostId host, int weight) {
    if (covers(host)) counts_[domains_->of[host]] += weight;
  }

 private:
  const Domains* domains_;
  std::vector<int> counts_;
};

/// Where the other pods let one pod go. It counts them once; each answer is then a look-up.
class Topology {
 public:
  Topology(Trial& trial, const model::Pod& pod, Findings& findings);

  bool meetsAffinity(HostId host) const;
  bool meetsAntiAffinity(HostId host) const;
  bool meetsOthersAntiAffinity(HostId host) const;
  bool meetsSpread(HostId host) const;
  /// The steps that all four take for one node.
  std::size_t steps() const { return (companions_.size() + avoided_.size() + repellers_.size() + skews_.size()) / 4; }

 private:
  struct Skew {
    Tally tally;
    /// The most matching pods that a domain may already hold.
    std::int64_t limit = 0;
  };

  bool covers(const model::PodAffinityTerm& term, const std::string& ns) const;
  bool selects(const model::PodAffinityTerm& term, const std::string& ns, const model::Labels& labels) const;
  std::vector<const std::string*> namespacesOf(const model::PodAffinityTerm& term) const;
  Tally newTally(const std::string& topologyKey) const;
  void countAffinity();
  void countAntiAffinity(const model::PodAffinityTerm& term);
  void countBoundRepellers(const PodIndex::Repellers& repellers);
  void countRepellers();
  Tally& repellersBy(const std::string& topologyKey);
  void countSpread(const model::Spread& spread);
  std::vector<bool> hostsCountedFor(const model::Spread& spread) const;

  Trial& trial_;
  const model::Pod& pod_;
  Findings& findings_;
  std::vector<Tally> companions_;
  /// Nothing matches its affinity but the pod itself, so it may start anywhere.
  bool firstOfItsKind_ = false;
  std::vector<Tally> avoided_;
  std::vector<Tally> repellers_;
  std::vector<Skew> skews_;
};

}  // namespace draino::capacity
