// Reads and checks bearer tokens.
#pragma once

#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace draino::kubeconfig {

/// A bearer token without the white space around it. Refuses what cannot go into an HTTP header, without quoting it.
model::Result<std::string> parseToken(std::string_view text);

model::Result<std::string> readTokenFile(const std::string& path);

}  // namespace draino::kubeconfig
