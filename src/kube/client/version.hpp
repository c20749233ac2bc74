// Compares resource versions, to notice a restore of etcd.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <cstdint>
#include <optional>
#include "draino/kube/list.hpp"

/// Resource versions only grow, until etcd is restored from a snapshot.
namespace draino::kube {

std::optional<std::uint64_t> versionNumber(std::string_view version);
/// False unless both are numbers.
bool isOlderVersion(std::string_view version, std::string_view than);
std::string describeStepBack(std::string_view from, std::string_view to);

/// Asks for the version that the kind's storage has reached, with a consistent list of at most one object. `done`
/// gets a failed reply or the version, unless `owner` has been revoked.
void readVersion(Client& client, const Resource& resource, const Scope& scope, const Lifetime& owner,
                 std::function<void(const Reply&, const std::string& version)> done);

}  // namespace draino::kube
