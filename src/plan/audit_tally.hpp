// Adds up an audit's findings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/drain/preview.hpp"
#include "draino/plan/audit.hpp"
#include "label_census.hpp"
#include "suggestion.hpp"

namespace draino::plan {

/// Groups the audited pods by workload, and words each one's fix.
class AuditTally {
 public:
  explicit AuditTally(bool allowPodPatch) : allowPodPatch_(allowPodPatch) {}

  void addNode(const std::string& name, const drain::AuditedNode& node);
  /// Grows with the memory in use.
  std::size_t size() const { return size_; }
  /// Only the `most` worst findings are worded.
  Audit finish(std::size_t most = SIZE_MAX) const;
  std::size_t findings() const;

 private:
  struct Group {
    std::size_t id = 0;
    std::string name;
    capacity::PodPtr sample;
    /// Those that all its pods have.
    model::Shared<model::Labels> labels;
    std::size_t pods = 0;
    std::size_t nodes = 0;
    std::size_t lastNode = 0;
    bool stopsDrain = false;
    std::vector<drain::Impediment> impediments;
  };

  Group& groupOf(const capacity::PodPtr& pod, std::string name);
  std::string matchFor(const Group& group) const;
  std::string fixFor(const Group& group) const;

  bool allowPodPatch_;
  Audit counts_;
  Suggestion suggestion_;
  std::vector<drain::Outage> outages_;
  std::vector<drain::Outage> outagesLeft_;
  /// Both hold `NAMESPACE/KIND/NAME`.
  std::set<std::string> downWithRoom_;
  std::set<std::string> mayComeBack_;
  std::size_t size_ = 0;
  /// By `NAMESPACE/KIND/NAME`.
  std::unordered_map<std::string, Group> groups_;
  std::unordered_map<std::string, LabelCensus> censuses_;
};

}  // namespace draino::plan
