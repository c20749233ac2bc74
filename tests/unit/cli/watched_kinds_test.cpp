#include <fstream>
#include <set>

#include "draino/kube/supporting.hpp"
#include "draino/model/text.hpp"
#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

/// As `GROUP/RESOURCE`. The file is a template, so only its rules' lines are read as YAML.
std::set<std::string> watchableInChart() {
  std::ifstream file(DRAINO_SOURCE_DIR "/helm/draino/templates/rbac.yaml");
  std::set<std::string> watchable;
  std::string rule;
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = model::trim(line);
    if (text.starts_with("- apiGroups:")) rule = line + '\n';
    if (text.starts_with("resources:")) rule += line + '\n';
    if (!text.starts_with("verbs:")) continue;
    const yaml::Node read = yaml::load(rule + line).documents.at(0).children.at(0);
    if (std::ranges::count(read["verbs"].children, "watch", &yaml::Node::text) == 0) continue;
    CHECK(std::ranges::count(read["verbs"].children, "list", &yaml::Node::text) == 1);
    for (const yaml::Node& resource : read["resources"].children) {
      watchable.insert(read["apiGroups"].children.at(0).text + '/' + resource.text);
    }
  }
  return watchable;
}

TEST_CASE("the chart lets the service list and watch the watched kinds, and no others") {
  std::set<std::string> watched;
  for (const kube::Resource& resource : kube::watchedResources(true)) {
    const std::size_t slash = resource.apiVersion.find('/');
    const std::string_view group = resource.apiVersion.substr(0, slash == std::string_view::npos ? 0 : slash);
    watched.insert(fmt::format("{}/{}", group, resource.plural));
  }
  CHECK(fmt::format("{}", fmt::join(watchableInChart(), " ")) == fmt::format("{}", fmt::join(watched, " ")));
}

}  // namespace
}  // namespace draino::cli::testing
