#include "draino/policy/parse.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "document.hpp"
#include "draino/model/text.hpp"
#include "draino/policy/spelling.hpp"

namespace draino::policy {
namespace {

/// UTF-16 with CRLF takes up to four bytes for one of the text's.
constexpr std::size_t kMaxEncodedBytes = 4 * kMaxTextBytes + 2;

constexpr std::size_t kMostOwnKeys = 128;

ConfigText refusal(std::string_view key, std::string message, std::string fix) {
  return {.refusal = Diagnostic{.key = model::printable(key), .message = std::move(message), .fix = std::move(fix)}};
}

ConfigText tooLarge(std::string_view key) {
  return refusal(key, fmt::format("the text is larger than {} KiB", kMaxTextBytes / 1024), "shorten it");
}

Parsed conclude(Reader& reader, Document document, std::string text) {
  Parsed parsed{.errors = reader.takeErrors(), .warnings = reader.takeWarnings()};
  if (parsed.errors.empty()) {
    parsed.policies = std::move(document.policies);
    parsed.workloads = std::move(document.workloads);
    parsed.acceptedText = std::move(text);
  }
  return parsed;
}

Parsed parseFile(std::string_view key, std::string_view bytes, const std::string& ns, const Settings& settings) {
  if (bytes.size() > kMaxEncodedBytes) return {.errors = {*tooLarge(key).refusal}};
  Reader reader;
  reader.enter(key, yaml::decode(bytes));
  if (reader.source().size() > kMaxTextBytes) return {.errors = {*tooLarge(key).refusal}};
  auto root = loadDocument(reader);
  return conclude(reader, root ? readDocument(reader, std::move(*root), ns, settings) : Document(), reader.source());
}

/// For a ConfigMap's own keys. What is in force is what their stored text gives, now as after a restart.
Parsed concludeAsStored(Reader& reader, const yaml::Node& document, const std::string& ns, const Settings& settings) {
  if (reader.errorCount() != 0) return conclude(reader, {}, {});
  Parsed stored = parseText(yaml::toJson(document), ns, settings);
  for (Diagnostic& error : stored.errors) error.line = error.column = 0;
  stored.warnings = reader.takeWarnings();
  return stored;
}

bool isFileName(std::string_view key) {
  const std::string name = model::lowerCase(key);
  return name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json");
}

bool isWorkloadsKey(std::string_view key) {
  return foldName(key) == "workloads";
}

/// A slip in the indentation moves a key out of the text, where a `dryRun` or a protection would be lost.
ConfigText fileAmong(const model::Labels& data, const std::string& file) {
  for (const auto& [name, text] : data) {
    if (!isWorkloadsKey(name) && (findKey(name) == nullptr || foldName(name) == "name")) continue;
    return refusal(name, fmt::format("the key {} stands beside {}, not in it", model::quote(name), model::quote(file)),
                   "indent it as the policy's other keys are");
  }
  const std::string& bytes = *data.find(file);
  if (bytes.size() > kMaxEncodedBytes) return tooLarge(file);
  std::string text = bytes.size() > kMaxTextBytes ? yaml::decode(bytes) : bytes;
  if (text.size() > kMaxTextBytes) return tooLarge(file);
  return {.data = {{file, std::move(text)}}};
}

ConfigText ownKeysOf(const model::Labels& data) {
  if (data.empty()) return refusal({}, "the ConfigMap is empty", "put a policy under the key config.yaml");
  if (data.size() == 1 && foldName(data.begin()->first) == "configs") {
    return data.begin()->second.size() > kMaxTextBytes ? tooLarge(data.begin()->first) : ConfigText{.data = data};
  }
  std::size_t bytes = 0;
  for (const auto& [name, text] : data) bytes += name.size() + text.size();
  if (bytes > kMaxTextBytes) return tooLarge({});
  if (data.size() <= kMostOwnKeys) return {.data = data};
  return refusal({}, "the ConfigMap has too many keys", "put a policy under config.yaml");
}

/// Reports a ConfigMap's key that is unknown, or that another spelling has given already.
void refuseOwnKey(Reader& reader, const std::string& name, bool repeated) {
  if (repeated)
    return reader.error(Reader::kNowhere, "the key " + model::quote(name) + " is repeated", "keep only one");
  reader.error(Reader::kNowhere, "unknown key " + model::quote(name),
               fmt::format("the nearest known key is \"{}\"; a whole policy goes under config.yaml",
                           nearestName(name, keyNames()).name));
}

void readOwnPolicyKeys(Reader& reader, const model::Labels& data, const std::string& ns, const Settings& settings,
                       yaml::Node& document) {
  TenantPolicy policy(reader, ns, settings);
  for (const auto& [name, text] : data) {
    reader.enter(name, yaml::decode(text));
    const Key* key = findKey(name);
    if (key == nullptr || !document[key->name].isNull()) {
      refuseOwnKey(reader, name, key != nullptr || isWorkloadsKey(name));
    } else if (auto value = loadLooseValue(reader, key->shape == Key::Shape::List)) {
      policy.read(*key, *value);
      document.add(key->name, std::move(*value));
    }
  }
  reader.enter({}, {});
  policy.finish(Reader::kNowhere);
}

/// Beside `workloads`, a ConfigMap's own keys are those of one policy, or else `configs` alone.
Parsed parseOwnKeys(model::Labels data, const std::string& ns, const Settings& settings) {
  Reader reader;
  yaml::Node document = yaml::Node::map();
  const auto readList = [&](std::string_view key, const model::Labels::Entry& entry) {
    reader.enter(entry.first, yaml::decode(entry.second));
    const std::optional<yaml::Node> list = loadDocument(reader);
    if (!list) return;
    readDocument(reader, yaml::Node::map().add(key, *list), ns, settings);
    document.add(key, *list);
  };
  if (const auto found = std::ranges::find_if(data, isWorkloadsKey, &model::Labels::Entry::first);
      found != data.end()) {
    readList("workloads", *found);
    data.erase(std::string(found->first));
  }
  if (data.size() == 1 && foldName(data.begin()->first) == "configs") {
    readList("configs", *data.begin());
  } else if (!data.empty()) {
    readOwnPolicyKeys(reader, data, ns, settings, document);
  }
  return concludeAsStored(reader, document, ns, settings);
}

}  // namespace

Parsed parseText(std::string_view text, const std::string& ns, const Settings& settings) {
  return parseFile({}, text, ns, settings);
}

ConfigText findConfigText(const model::Labels& data) {
  if (data.has("config.yaml")) return fileAmong(data, "config.yaml");
  std::vector<const model::Labels::Entry*> files;
  for (const auto& entry : data) {
    if (isFileName(entry.first)) files.push_back(&entry);
  }
  if (files.size() == 1) return fileAmong(data, files[0]->first);
  if (files.size() > 1) {
    return refusal({},
                   fmt::format("both {} and {} could hold the policy", model::quote(files[0]->first),
                               model::quote(files[1]->first)),
                   "keep one, or name one config.yaml");
  }
  return ownKeysOf(data);
}

Parsed parseConfigMap(const model::Labels& data, const std::string& ns, const Settings& settings) {
  const ConfigText text = findConfigText(data);
  if (text.refusal) return {.errors = {*text.refusal}};
  const model::Labels::Entry& first = *text.data.begin();
  if (isFileName(first.first)) return parseFile(first.first, first.second, ns, settings);
  return parseOwnKeys(text.data, ns, settings);
}

}  // namespace draino::policy
