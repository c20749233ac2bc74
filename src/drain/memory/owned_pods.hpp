// What each tenant is told of its own pods.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/report.hpp"

namespace draino::drain {

/// The lists are kept by node, so that a node is worked out once for all its tenants.
class OwnedPods {
 public:
  /// Up to a limit, blocking ones first.
  struct List {
    std::vector<OwnedPod> pods;
    std::size_t more = 0;

    void sortAndCut();
    bool operator==(const List&) const = default;
  };

  /// By namespace.
  using OfNode = std::map<std::string, List>;

  /// Replaces the node's lists, and adds the namespaces for which that is a change to `changed`.
  void set(const std::string& node, OfNode&& lists, std::set<std::string>& changed);
  List of(const std::string& ns) const;

 private:
  /// By namespace, and then by node.
  std::map<std::string, std::map<std::string, List>> lists_;
  std::map<std::string, std::vector<std::string>> namespacesOn_;
};

}  // namespace draino::drain
