// Reads as much of the status as the user's rights allow.
#pragma once

#include <optional>

#include "cluster/cluster_data.hpp"
#include "cluster/source.hpp"
#include "draino/status/build.hpp"

namespace draino::cli {

/// One look at the whole cluster if the user may read it, else at the current namespace's draino/status.
class StatusReading {
 public:
  static model::Result<StatusReading> take(const Invocation& call, Source& source);

  model::Result<status::View> view(const status::Scope& scope) const;
  /// Null with only a tenant's rights.
  const plan::Inputs* cluster() const { return data_ ? &data_->inputs : nullptr; }
  const Service* service() const { return data_ ? &data_->service : nullptr; }
  /// Empty with only a tenant's rights.
  const plan::Forecast& forecast() const { return forecast_; }

 private:
  status::View tenantView(const status::Scope& scope) const;
  status::View clusterView(const status::Scope& scope) const;

  std::optional<ClusterData> data_;
  plan::Forecast forecast_;
  /// In place of those two.
  model::ConfigMap configMap_;
};

/// One view, narrowed by -n. With a `node`, it has that one alone.
inline model::Result<status::View> readStatusView(const Invocation& call, Source& source, const std::string& node) {
  const auto reading = StatusReading::take(call, source);
  return reading ? reading->view({call.onlyNamespace(), node}) : reading.error();
}

}  // namespace draino::cli
