#pragma once

#include <optional>
#include <string_view>

#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::kubeconfig {

model::Result<Address> parseProxy(std::string_view text);

/// Follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY as kubectl does.
model::Result<std::optional<Address>> proxyFromEnvironment(const Address& server, const Options& options);

}  // namespace draino::kubeconfig
