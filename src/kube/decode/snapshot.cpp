#include "draino/kube/snapshot.hpp"

#include <deque>

#include "decode/decode.hpp"

namespace draino::kube {

struct Snapshot::Content {
  struct Object {
    std::string_view apiVersion;
    std::string_view kind;
    Json json;
  };

  void index(const Json& value, std::string_view listVersion, std::string_view itemKind) {
    // The API server leaves the kind and the version out of a list's items; kubectl puts them in.
    const std::string_view apiVersion = value["apiVersion"] ? value["apiVersion"].view() : listVersion;
    std::string_view kind = value["kind"] ? value["kind"].view() : itemKind;
    if (kind.empty()) throw Malformed("not a Kubernetes object: kind is missing");
    if (constexpr std::string_view kSuffix = "List"; kind.ends_with(kSuffix) && value.has("items")) {
      kind.remove_suffix(kSuffix.size());
      value["items"].forEach([&](const Json& item) { index(item, kind.empty() ? "" : apiVersion, kind); });
    } else {
      objects.push_back({apiVersion, kind, value});
    }
  }

  std::string text;
  std::deque<JsonDocument> documents;
  std::vector<Object> objects;
};

namespace {

std::string_view groupOf(std::string_view apiVersion) {
  const std::size_t slash = apiVersion.find('/');
  return apiVersion.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace

model::Result<Snapshot> Snapshot::parse(std::string json) {
  return tryDecode([&] {
    const auto content = std::make_shared<Content>();
    content->text = std::move(json);
    std::size_t offset = 0;
    do {
      content->index(content->documents.emplace_back(content->text, offset).root(), "", "");
    } while (offset < content->text.size());
    Snapshot snapshot;
    snapshot.content_ = content;
    return snapshot;
  });
}

std::optional<model::Error> Snapshot::collect(const Resource& resource, Batch& batch) const {
  try {
    for (const auto& [apiVersion, kind, json] : content_->objects) {
      if (kind != resource.kind) continue;
      if (!apiVersion.empty() && groupOf(apiVersion) != groupOf(resource.apiVersion)) continue;
      if (!resource.onlyNamespace.empty() && json["metadata"]["namespace"].view() != resource.onlyNamespace) continue;
      decodeInto(batch, resource, json);
    }
  } catch (const Malformed& malformed) {
    return malformed.error();
  }
  return std::nullopt;
}

}  // namespace draino::kube
