#include "files/policy_file.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <algorithm>
#include <array>
#include <set>

#include "draino/model/text.hpp"
#include "draino/policy/keys.hpp"
#include "draino/policy/spelling.hpp"
#include "files/manifest.hpp"
#include "files/policy_signs.hpp"

namespace draino::cli {
namespace {

using yaml::Node;

std::optional<std::string> fromBase64(std::string text) {
  std::erase(text, '\n');
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(text);
  if (text.size() % 4 != 0 || bytes.empty() != text.empty()) return std::nullopt;
  return std::string(bytes.begin(), bytes.end());
}

/// Other tools' files have a key `workloads` too, so its entries must look the part.
bool isWorkloadList(const Node& entry) {
  const auto hasOwnKey = [](const Node& item) {
    return std::ranges::any_of(item.children, [](const Node& each) { return isWorkloadKey(each.key); });
  };
  return policy::foldName(entry.key) == "workloads" &&
         (hasOwnKey(entry) || std::ranges::any_of(entry.children, hasOwnKey));
}

/// At least half of its keys are a policy's. A chart's values share only a few.
bool looksLikePolicy(const Node& document) {
  const auto known = std::ranges::count_if(document.children, [](const Node& entry) {
    const policy::Key* key = policy::findKey(entry.key);
    return (key != nullptr && key->role != policy::Key::Role::Name) || policy::foldName(entry.key) == "configs" ||
           isWorkloadList(entry);
  });
  return known > 0 && 2 * known >= std::ssize(document.children) - (document["name"].isNull() ? 0 : 1);
}

/// Also a slip of case or of one letter, or characters that no kind has.
bool isMeantAsConfigMap(std::string_view kind) {
  constexpr std::array<std::string_view, 1> kConfigMap{"ConfigMap"};
  return policy::nearestName(kind, kConfigMap).distance <= 1 ||
         std::ranges::any_of(kind, [](unsigned char c) { return c > 0x7f; });
}

class PolicyFileReader {
 public:
  PolicyFileReader(const InputFile& file, const std::string& ns, const policy::Settings& settings)
      : file_(file), ns_(ns), settings_(settings) {}

  PolicyFile read(bool maybeUnrelated) {
    const Manifest manifest = readManifest(file_.text);
    const auto bare = std::ranges::find_if(manifest.others, looksLikePolicy);
    if (manifest.fault) {
      error(*manifest.fault);
    } else if (!manifest.objects.empty()) {
      for (const Node& object : manifest.objects) readObject(object);
      for (const Node& other : manifest.others) checkStrayDocument(other);
    } else if (bare == manifest.others.end() && std::ranges::any_of(manifest.others, looksLikeConfigMap)) {
      for (const Node& other : manifest.others) checkStrayDocument(other);
    } else if (bare != manifest.others.end() || !maybeUnrelated) {
      readBarePolicy();
    }
    if (maybeUnrelated && result_.configs.empty() && !result_.findings.empty() && bare == manifest.others.end() &&
        !showsSignsOfPolicy(file_, settings_.configName)) {
      result_.findings.clear();
    }
    return std::move(result_);
  }

 private:
  static bool looksLikeConfigMap(const Node& document) {
    return std::ranges::any_of(document.children,
                               [](const Node& entry) { return model::lowerCase(entry.key) == "data"; });
  }

  void error(const yaml::Fault& fault) { result_.findings.push_back(findingAt(file_, fault)); }

  /// Parses a ConfigMap. `locate` gives a diagnostic's offset in the file, and may add to its message.
  template <class Locate>
  void parse(model::ConfigMap configMap, Locate locate) {
    policy::Parsed parsed = policy::parseConfigMap(configMap.data, configMap.ns, settings_);
    for (const auto& found : parsed.errors) result_.findings.push_back(findingAt(file_, locate(found)));
    for (const auto& found : parsed.warnings) {
      result_.findings.push_back(findingAt(file_, locate(found), Finding::Severity::Warning));
    }
    result_.configs.push_back(
        {std::move(configMap), std::move(parsed.policies), std::move(parsed.workloads), parsed.errors.empty()});
  }

  void readBarePolicy() {
    parse({.ns = ns_, .name = settings_.configName, .data = {{"config.yaml", file_.text}}},
          [&](const policy::Diagnostic& found) {
            const std::size_t offset = found.line == 0 ? 0 : yaml::offsetAt(file_.text, {found.line, found.column});
            return yaml::Fault{offset, found.message, found.fix};
          });
  }

  void checkStrayDocument(const Node& document) {
    if (looksLikePolicy(document)) {
      error({document.offset, "a bare policy stands among Kubernetes objects",
             "put it in a ConfigMap, or in a file of its own"});
    } else if (looksLikeConfigMap(document) && checkTypography(document)) {
      error({document.offset, "this object has no \"kind\"",
             "add \"kind: ConfigMap\"; a manifest's keys are case-sensitive"});
    }
  }

  /// A typographic quote or space in a map's keys or short values would hide the ConfigMap without a word.
  bool checkTypography(const Node& map) {
    for (const Node& entry : map.children) {
      const auto inKey = yaml::findTypography(entry.key);
      const auto fault = inKey || entry.quoted ? inKey : yaml::findTypography(entry.text);
      if (!fault) continue;
      error({(inKey ? entry.keyOffset : entry.offset) + fault->offset, fault->message, fault->fix});
      return false;
    }
    return true;
  }

  void checkRepeatedKeys(const Node& map) {
    std::set<std::string_view> seen;
    for (const Node& entry : map.children) {
      if (map.isMap() && !seen.insert(entry.key).second) {
        error({entry.keyOffset, "the key " + model::quote(entry.key) + " is repeated",
               "keep only one; \"---\" separates two objects"});
      }
    }
  }

  void readObject(const Node& object) {
    const Node& kind = object["kind"];
    const Node& metadata = object["metadata"];
    if (!isMeantAsConfigMap(kind.text) || !checkTypography(object) || !checkTypography(metadata)) return;
    checkRepeatedKeys(object);
    if (metadata["name"].text.empty() && metadata["generateName"].isNull()) {
      return error({object.offset, "this ConfigMap has no metadata.name",
                    "a policy's is " + model::quote(settings_.configName)});
    }
    if (metadata["name"].text != settings_.configName) {
      return result_.otherConfigMaps.push_back(model::quote(metadata["name"].text));
    }
    if (kind.text != "ConfigMap")
      return error({kind.offset, "unknown kind " + model::quote(kind.text), "write ConfigMap"});
    const Node& ns = metadata["namespace"];
    if (!ns.text.empty() && !model::isDnsLabel(ns.text)) {
      return error({ns.offset, model::quote(ns.text) + " is not the name of a namespace",
                    "use lower-case letters, digits and '-'"});
    }
    const std::size_t findings = result_.findings.size();
    model::ConfigMap configMap{
        .ns = ns.text.empty() ? ns_ : ns.text, .name = settings_.configName, .data = readData(object)};
    if (result_.findings.size() != findings) return;
    parse(std::move(configMap), [&](const policy::Diagnostic& found) { return locateInObject(object, found); });
  }

  model::Labels readData(const Node& object) {
    std::vector<model::Labels::Entry> data;
    for (const bool binary : {false, true}) {
      const Node& section = object[binary ? "binaryData" : "data"];
      if (!section.isMap() && !section.isNull()) {
        error({section.keyOffset, section.key + " must be a map", "put the policy under \"config.yaml: |\""});
        continue;
      }
      checkRepeatedKeys(section);
      for (const Node& entry : section.children) {
        if (const auto fault = yaml::findTypography(entry.key)) {
          error({entry.keyOffset + fault->offset, fault->message, fault->fix});
        } else if (!isText(entry)) {
          error({entry.keyOffset,
                 "the value of " + model::quote(entry.key) + " must be text, or Kubernetes refuses the ConfigMap",
                 entry.isScalar() ? "put it in quotes" : "write \"|\" after the colon"});
        } else if (auto value = binary ? fromBase64(entry.text) : entry.text) {
          data.emplace_back(entry.key, std::move(*value));
        } else {
          error({entry.offset, "binaryData must be base64", "put plain text under data"});
        }
      }
    }
    return model::Labels(std::move(data));
  }

  /// Not a collection, nor what kubectl would take for a boolean or a number.
  static bool isText(const Node& value) {
    if (!value.isScalar() || value.quoted) return !value.isList() && !value.isMap();
    const std::string word = model::lowerCase(value.text);
    const std::set<std::string_view> booleans{"true", "false", "yes", "no", "on", "off"};
    return !booleans.contains(word) && word.find_first_not_of("0123456789.") != std::string::npos;
  }

  yaml::Fault locateInObject(const Node& object, const policy::Diagnostic& found) const {
    const Node& data = object["data"];
    const Node& value = data[found.key];
    if (const Node& encoded = object["binaryData"][found.key]; encoded.isScalar()) {
      return {encoded.keyOffset, policy::Diagnostic{found.key, found.line, found.column, found.message}.text(),
              found.fix};
    }
    if (value.key.empty()) return {data.key.empty() ? object.offset : data.keyOffset, found.message, found.fix};
    if (found.line == 0) return {value.keyOffset, found.message, found.fix};
    const std::string text = yaml::decode(value.text);
    const std::string_view before = std::string_view(text).substr(0, yaml::offsetAt(text, {found.line, found.column}));
    return {yaml::offsetInScalar(file_.text, value, before), found.message, found.fix};
  }

  const InputFile& file_;
  const std::string& ns_;
  const policy::Settings& settings_;
  PolicyFile result_;
};

}  // namespace

PolicyFile readPolicyFile(const InputFile& file, const std::string& ns, const policy::Settings& settings,
                          bool maybeUnrelated) {
  return PolicyFileReader(file, ns, settings).read(maybeUnrelated);
}

Finding noPolicyFound(const policy::Settings& settings, std::span<const std::string> others) {
  const std::string& name = settings.configName;
  const std::string fix =
      others.empty()
          ? fmt::format("give a bare policy, or a ConfigMap named \"{}\"", name)
          : fmt::format("the service reads only ConfigMaps named \"{}\", not {}; rename one, or pass --config-name",
                        name, fmt::join(others.first(std::min<std::size_t>(others.size(), 3)), " or "));
  return {.file = "drainoctl", .message = "no policy found", .fix = fix};
}

}  // namespace draino::cli
