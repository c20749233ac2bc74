// Makes every request as another user, as kubectl's --as and --as-group do.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "draino/kube/transport.hpp"
#include "draino/model/result.hpp"
#include "draino/options/command_line.hpp"

namespace draino::cli {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

/// Empty without those flags.
model::Result<HttpHeaders> impersonationHeaders(const options::CommandLine& line);

std::unique_ptr<kube::Transport> withHeaders(std::unique_ptr<kube::Transport> transport, HttpHeaders headers);

}  // namespace draino::cli
