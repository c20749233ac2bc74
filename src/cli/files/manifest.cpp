#include "files/manifest.hpp"

#include <algorithm>

#include "draino/yaml/load.hpp"

namespace draino::cli {
namespace {

/// Custom resource definitions nest far deeper than a policy may.
constexpr yaml::Limits kManifestLimits{.depth = 200, .expansion = std::size_t{32} << 20U};

void addDocument(yaml::Node document, Manifest& manifest) {
  const std::string kind = document["kind"].text;
  if (kind.empty()) return manifest.others.push_back(std::move(document));
  const auto items = std::ranges::find(document.children, "items", &yaml::Node::key);
  if (!kind.ends_with("List") || items == document.children.end())
    return manifest.objects.push_back(std::move(document));
  for (yaml::Node& item : items->children) {
    // The API server leaves the kind off the items of a ConfigMapList.
    if (item.isMap() && item["kind"].isNull()) item.add("kind", yaml::Node::string(kind.substr(0, kind.size() - 4)));
    addDocument(std::move(item), manifest);
  }
}

}  // namespace

Manifest readManifest(std::string_view text) {
  yaml::Loaded loaded = yaml::load(text, kManifestLimits);
  Manifest manifest{.fault = std::move(loaded.fault)};
  for (yaml::Node& document : loaded.documents) addDocument(std::move(document), manifest);
  return manifest;
}

}  // namespace draino::cli
