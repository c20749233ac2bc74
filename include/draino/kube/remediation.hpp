// Creates and deletes the objects that ask a remediator to repair a node.
#pragma once

#include <string>
#include <string_view>

#include "draino/kube/client.hpp"
#include "draino/kube/kinds.hpp"
#include "draino/model/remediation.hpp"

namespace draino::kube {

/// One kind of remediation in one namespace, by medik8s' convention. It must outlive what kind() returns.
class RemediationApi {
 public:
  /// `kind` is the remediation's, without `Template`.
  RemediationApi(std::string apiVersion, std::string kind, std::string ns);

  /// Its decoder leaves Remediation::kind empty.
  Kind<model::Remediation> kind() const;

  Request readTemplate(const std::string& name) const;
  /// `spec` is JSON.
  Request create(const model::RepairCall& call, std::string_view spec) const;
  Request markTimedOut(const model::RepairCall& call, model::WallTime now) const;
  Request remove(const model::RepairCall& call) const;

 private:
  Request request(std::string verb, HttpRequest http) const;

  std::string apiVersion_;
  std::string kind_;
  std::string ns_;
  std::string plural_;
};

}  // namespace draino::kube
