#include "files/tried_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "files/policy_file.hpp"

namespace draino::cli {

model::Result<std::vector<model::ConfigMap>> readTriedFiles(const Invocation& call, const std::string& ns,
                                                            const policy::Settings& settings,
                                                            std::vector<Finding>& findings) {
  std::vector<model::ConfigMap> configMaps;
  for (const std::string& path : call.line.all("filename")) {
    const auto file = readInput(path, call.console.in);
    if (!file) return file.error();
    PolicyFile found = readPolicyFile(*file, ns, settings);
    if (found.configs.empty() && found.findings.empty()) {
      found.findings.push_back(noPolicyFound(settings, found.otherConfigMaps));
    }
    std::ranges::move(found.findings, std::back_inserter(findings));
    for (FoundConfig& config : found.configs) {
      const std::string& home = config.configMap.ns;
      if (std::ranges::count(configMaps, home, &model::ConfigMap::ns) > 0) {
        return model::Error{fmt::format("-f gives namespace {} more than one ConfigMap", model::quote(home))};
      }
      configMaps.push_back(std::move(config.configMap));
    }
  }
  return configMaps;
}

options::Flag triedFileFlag() {
  return {"filename",
          options::Flag::Shape::List,
          "Try this policy or ConfigMap in place of the one in force",
          "FILE",
          "Flags",
          'f'};
}

}  // namespace draino::cli
