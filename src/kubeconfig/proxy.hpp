// Parses the address of an HTTP proxy.
#pragma once

#include <string_view>

#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::kubeconfig {

model::Result<Address> parseProxy(std::string_view text);

}  // namespace draino::kubeconfig
