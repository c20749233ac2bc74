// Reads the cluster and the user that a kubeconfig's context names.
#pragma once

#include "draino/kubeconfig/kubeconfig.hpp"
#include "section.hpp"

namespace draino::kubeconfig {

/// `master`, if not empty, stands in for the cluster's own address.
void readCluster(const Section& cluster, const std::string& master, Connection& connection);

/// Call after readCluster: a plugin may be told about the cluster.
void readUser(const Section& user, const Section& cluster, Connection& connection);

/// Throws a Refusal that starts with `origin`.
Address serverAddress(std::string_view text, bool tlsByDefault, std::string_view origin);

}  // namespace draino::kubeconfig
