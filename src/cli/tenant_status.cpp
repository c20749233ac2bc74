#include "tenant_status.hpp"

#include <charconv>

#include "draino/model/names.hpp"
#include "draino/yaml/load.hpp"

namespace draino::cli {
namespace {

std::size_t countIn(const yaml::Node& value) {
  std::size_t count = 0;
  std::from_chars(value.text.data(), value.text.data() + value.text.size(), count);
  return count;
}

std::vector<std::string> textsIn(const yaml::Node& list) {
  std::vector<std::string> texts;
  texts.reserve(list.children.size());
  for (const yaml::Node& item : list.children) texts.push_back(item.text);
  return texts;
}

TenantStatus::Config configIn(const yaml::Node& json) {
  TenantStatus::Config config{.name = json["name"].text,
                              .selectedNodes = countIn(json["selectedNodes"]),
                              .outsideGrant = countIn(json["outsideGrant"]),
                              .moreNodes = countIn(json["moreNodes"]),
                              .recycling = json["recycling"].text};
  for (const yaml::Node& node : json["nodes"].children) {
    const std::string& reason = node["reason"].text;
    // A service from before `otherPods` says so only in these words.
    const bool hidesPods = countIn(node["otherPods"]) > 0 || reason.ends_with(" of other namespaces");
    config.nodes.push_back({node["name"].text, node["state"].text, reason, hidesPods});
  }
  return config;
}

}  // namespace

std::optional<TenantStatus> readTenantStatus(const model::ConfigMap& configMap) {
  const std::string* text = configMap.annotations.find(model::names::kStatus);
  if (text == nullptr) return std::nullopt;
  const yaml::Loaded loaded = yaml::load(*text);
  if (loaded.documents.size() != 1 || loaded.documents[0]["version"].text != "1") return std::nullopt;
  const yaml::Node& json = loaded.documents[0];
  TenantStatus status{json["accepted"].text == "true", textsIn(json["errors"]), textsIn(json["warnings"])};
  for (const yaml::Node& config : json["configs"].children) status.configs.push_back(configIn(config));
  return status;
}

}  // namespace draino::cli
