// Looks for a fault on a cordoned node, without the service.
#pragma once

#include <string>
#include <vector>

#include "cluster/installation.hpp"
#include "commands/uninstall/marked_node.hpp"
#include "draino/policy/grant.hpp"

namespace draino::cli {

/// A record names only the cordon's first cause, so this also goes by the triggers of every policy for the node.
class FaultFinder {
 public:
  /// Reads the tenants' policies and grants.
  static model::Result<FaultFinder> read(Source& source, const Service& service);

  /// Why the node, which must have a record, may be unwell. Empty if nothing says so.
  std::string faultOf(const MarkedNode& marked) const;

 private:
  struct GrantedPolicy {
    policy::Policy policy;
    policy::Grant grant;
  };

  bool knowsPoliciesOf(const model::Record& record) const;

  std::vector<GrantedPolicy> policies_;
  bool knowsFlags_ = false;
};

}  // namespace draino::cli
