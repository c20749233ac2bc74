#include "files/old_deployment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "files/manifest.hpp"

namespace draino::cli {
namespace {

struct OldContainer {
  const yaml::Node* deployment = nullptr;
  const yaml::Node* container = nullptr;
};

std::vector<OldContainer> drainoContainers(const Manifest& manifest) {
  std::vector<OldContainer> found;
  for (const yaml::Node& object : manifest.objects) {
    if (object["kind"].text != "Deployment") continue;
    for (const yaml::Node& container : object["spec"]["template"]["spec"]["containers"].children) {
      const std::vector<yaml::Node>& command = container["command"].children;
      const bool runsIt = !command.empty() && isDrainoProgram(command.front().text);
      if (runsIt || (container["name"].text + ' ' + container["image"].text).find("draino") != std::string::npos) {
        found.push_back({&object, &container});
      }
    }
  }
  return found;
}

model::Error notSpelledOut(std::string_view what) {
  return {fmt::format("{}, so its flags cannot be told; give them after -- instead", what)};
}

/// Replaces `$(NAME)` as the kubelet does.
model::Result<std::string> expandVariables(std::string_view text, const std::map<std::string, std::string>& variables) {
  std::string expanded;
  while (!text.empty()) {
    const std::size_t end = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    if (end == std::string_view::npos) {
      expanded += text.front();
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
      continue;
    }
    const auto variable = variables.find(std::string(text.substr(2, end - 2)));
    if (variable == variables.end()) {
      return notSpelledOut("the manifest has no value for " + model::quote(text.substr(0, end + 1)));
    }
    expanded += variable->second;
    text.remove_prefix(end + 1);
  }
  return expanded;
}

std::optional<model::Error> readEnvironment(const yaml::Node& container, OldInstance& instance) {
  if (!container["envFrom"].children.empty()) return notSpelledOut("the container has envFrom");
  for (const yaml::Node& variable : container["env"].children) {
    const std::string& name = variable["name"].text;
    const auto value = expandVariables(variable["value"].text, instance.environment);
    if (value && variable["valueFrom"].isNull()) {
      instance.environment[name] = *value;
    } else if (name.starts_with("DRAINO_") && name != "DRAINO_NAMESPACE") {
      return notSpelledOut("the manifest has no value for " + model::quote(name));
    }
  }
  return std::nullopt;
}

std::optional<model::Error> readArguments(const yaml::Node& container, OldInstance& instance) {
  std::vector<yaml::Node> words = container["command"].children;
  if (!words.empty() && !isDrainoProgram(words.front().text)) {
    return notSpelledOut("the container runs " + model::quote(words.front().text));
  }
  std::ranges::copy(container["args"].children, std::back_inserter(words));
  if (!words.empty() && isDrainoProgram(words.front().text)) words.erase(words.begin());
  for (const yaml::Node& word : words) {
    // The Lease's namespace is no part of a policy, and often comes from the downward API.
    if (word.text.starts_with("--namespace=")) continue;
    if (word.text.starts_with('@')) return notSpelledOut("the container reads " + model::quote(word.text));
    auto arg = expandVariables(word.text, instance.environment);
    if (!arg) return arg.error();
    instance.args.push_back(std::move(*arg));
  }
  return std::nullopt;
}

}  // namespace

model::Result<OldInstance> readOldDeployment(const InputFile& file) {
  const Manifest manifest = readManifest(file.text);
  if (manifest.fault) {
    const yaml::Position at = yaml::positionAt(file.text, std::min(manifest.fault->offset, file.text.size()));
    return model::Error{fmt::format("{}:{}:{}: {}", file.name, at.line, at.column, manifest.fault->message)};
  }
  const std::vector<OldContainer> found = drainoContainers(manifest);
  if (found.empty()) return model::Error{file.name + " holds no Deployment that runs draino"};
  if (found.size() > 1) {
    return model::Error{
        fmt::format("{} holds {} containers of draino; migrate one at a time", file.name, found.size())};
  }
  OldInstance instance{.ns = (*found.front().deployment)["metadata"]["namespace"].text};
  std::optional<model::Error> fault = readEnvironment(*found.front().container, instance);
  if (!fault) fault = readArguments(*found.front().container, instance);
  if (fault) return model::Error{file.name + ": " + fault->message};
  return instance;
}

}  // namespace draino::cli
