#pragma once

#include <yaml-cpp/yaml.h>

#include <optional>
#include <string>
#include <string_view>

namespace draino::kubeconfig {

std::string jsonString(std::string_view text);

/// Nothing if the value is too large or too deep, as one with an alias to itself is.
std::optional<std::string> toJson(const YAML::Node& node);

}  // namespace draino::kubeconfig
