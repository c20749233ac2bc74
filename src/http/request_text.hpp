// Writes requests as they go on the wire.
#pragma once

#include <string>

#include "channel.hpp"
#include "draino/model/result.hpp"

namespace draino::http {

/// An error never repeats the request, which holds a credential.
model::Result<std::string> requestText(const Route& route, const kube::HttpRequest& request, const std::string& token);
/// Asks the route's proxy for a tunnel to its server.
std::string tunnelRequestText(const Route& route);

}  // namespace draino::http
