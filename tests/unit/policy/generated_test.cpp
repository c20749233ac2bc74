// The parts of other files that follow from the table of keys. With DRAINO_REGENERATE set, the test rewrites them.

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <regex>
#include <sstream>

#include "draino/yaml/load.hpp"
#include "helpers.hpp"

namespace draino::policy::testing {
namespace {

constexpr const char* kPolicySchema = "configs/policy.schema.json";
constexpr const char* kChartSchema = "helm/draino/values.schema.json";

using KeyFilter = bool (*)(const Key&);

bool anyKey(const Key& /*key*/) {
  return true;
}
bool isSelector(const Key& key) {
  return key.role == Key::Role::Selector;
}
bool isTrigger(const Key& key) {
  return key.role == Key::Role::Trigger;
}
bool isSetting(const Key& key) {
  return key.role == Key::Role::Setting;
}
bool isNoSetting(const Key& key) {
  return !isSetting(key);
}
// The chart has `conditions` and `dryRun` at the top level.
bool inChartPlatformPolicy(const Key& key) {
  return !isSetting(key) && key.role != Key::Role::Name && key.name != "conditions";
}
bool inChartDefaults(const Key& key) {
  return isSetting(key) && key.name != "dryRun";
}
bool inChartMaps(const Key& key) {
  return inChartPlatformPolicy(key) || inChartDefaults(key);
}

std::string joinKeys(KeyFilter wanted, std::string (*render)(const Key&), std::string_view separator = "\n") {
  std::vector<std::string> parts;
  for (const Key& key : keys()) {
    if (wanted(key)) parts.push_back(render(key));
  }
  return fmt::format("{}", fmt::join(parts, separator));
}

/// Empty unless the default is a single value.
std::string plainDefault(const Key& key) {
  const yaml::Node unset = key.write({});
  return unset.isScalar() && !isSelector(key) ? unset.text : "";
}

/// With the space that ends a table's cell, unless it is empty.
std::string defaultCell(const Key& key) {
  if (!key.whenUnset.empty()) return fmt::format("{} ", key.whenUnset);
  return plainDefault(key).empty() ? "" : fmt::format("`{}` ", plainDefault(key));
}

std::string meaningOf(const Key& key) {
  return std::string(key.manual.empty() ? key.help : key.manual);
}

std::string policySchemaProperty(const Key& key) {
  const std::regex markup(R"(`|\[([^\]]*)\]\([^)]*\))");
  const yaml::Node description = yaml::Node::string(std::regex_replace(meaningOf(key), markup, "$1") + ".");
  const yaml::Node example = yaml::load(key.example).documents.at(0);
  return fmt::format(R"(        "{}": {{
          "description": {},
          "allOf": [{{"$ref": "#/definitions/{}"}}],
          "examples": [{}]
        }})",
                     key.name, yaml::toJson(description), key.type,
                     yaml::toJson(key.shape == Key::Shape::List ? yaml::Node::list({example}) : example));
}

std::string schemaRequiresOneOf(KeyFilter wanted) {
  const auto required = [](const Key& key) { return fmt::format(R"(            {{"required": ["{}"]}})", key.name); };
  return "        {\n          \"anyOf\": [\n" + joinKeys(wanted, required, ",\n") + "\n          ]\n        }";
}

std::string chartSchemaProperty(const Key& key) {
  return fmt::format(R"(        "{}": {{"$ref": "#/definitions/{}"}})", key.name, key.type);
}

/// A setting shows its default, so that to uncomment the line changes nothing.
std::string chartValueComment(const Key& key) {
  if (key.shape == Key::Shape::List) return fmt::format("#  {}: [{}]", key.name, key.example);
  const std::string unset = isSetting(key) ? plainDefault(key) : "";
  return fmt::format("#  {}: {}", key.name, unset.empty() ? key.example : std::string_view(unset));
}

std::string chartFlagEntry(const Key& key) {
  return fmt::format(R"(  "{}" "{}")", key.name, key.flag);
}

std::string nameAsCode(const Key& key) {
  return fmt::format("`{}`", key.name);
}

std::string policiesPageRow(const Key& key) {
  return fmt::format("| `{}` | {}| {} |", key.name, defaultCell(key), meaningOf(key));
}

std::string flagsPageRow(const Key& key) {
  std::string row = fmt::format("| `--{}`{} | ", key.flag, key.shape == Key::Shape::List ? " (repeats)" : "");
  if (isSetting(key)) row += defaultCell(key) + "| ";
  row += nameAsCode(key);
  if (key.example.starts_with('{')) row += fmt::format(R"(, as in `--{}="{}"`)", key.flag, key.example);
  return row + (key.binding ? ". Binding |" : " |");
}

/// In `file`, `text` stands between the last of the marks in `after`, found one after another, and the next `before`.
struct GeneratedPart {
  std::string file;
  std::vector<std::string> after;
  std::string before;
  std::string text;
};

std::vector<GeneratedPart> generatedParts() {
  const std::string properties = "\"properties\": {\n";
  const std::string objectEnd = "\n      }";
  const std::string values = "helm/draino/values.yaml";
  return {
      {kPolicySchema, {"\"policy\": {", properties}, objectEnd, joinKeys(anyKey, policySchemaProperty, ",\n")},
      {kPolicySchema,
       {"\n      \"allOf\": [\n"},
       "\n      ]",
       schemaRequiresOneOf(isSelector) + ",\n" + schemaRequiresOneOf(isTrigger)},
      {kChartSchema,
       {"\"platformPolicy\": {", properties},
       objectEnd,
       joinKeys(inChartPlatformPolicy, chartSchemaProperty, ",\n")},
      {kChartSchema, {"\"defaults\": {", properties}, objectEnd, joinKeys(inChartDefaults, chartSchemaProperty, ",\n")},
      {values, {"\nplatformPolicy: {}\n"}, "\n\n", joinKeys(inChartPlatformPolicy, chartValueComment)},
      {values, {"\ndefaults: {}\n"}, "\n\n", joinKeys(inChartDefaults, chartValueComment)},
      {"helm/draino/templates/_args.tpl", {"$policyFlags := dict\n"}, "\n}}", joinKeys(inChartMaps, chartFlagEntry)},
      {"docs/chart.md", {"| `platformPolicy` |", ": "}, " |", joinKeys(inChartPlatformPolicy, nameAsCode, ", ")},
      {"docs/policies.md", {"## Keys", "---|\n"}, "\n\n", joinKeys(anyKey, policiesPageRow)},
      {"docs/flags.md", {"| Flag | Key |", "---|\n"}, "\n\n", joinKeys(isNoSetting, flagsPageRow)},
      {"docs/flags.md", {"| Flag | Default | Key |", "---|\n"}, "\n\n", joinKeys(isSetting, flagsPageRow)},
  };
}

std::string readSourceFile(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(DRAINO_SOURCE_DIR "/" + file).rdbuf();
  return text.str();
}

}  // namespace

TEST_CASE("the schemas, the chart and the manual follow the table of keys") {
  const bool regenerate = std::getenv("DRAINO_REGENERATE") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  for (const GeneratedPart& part : generatedParts()) {
    std::string content = readSourceFile(part.file);
    std::size_t start = 0;
    for (const std::string& mark : part.after) {
      start = content.find(mark, start);
      REQUIRE_MESSAGE(start != std::string::npos, (part.file + " lacks " + mark));
      start += mark.size();
    }
    const std::size_t end = content.find(part.before, start);
    REQUIRE_MESSAGE(end != std::string::npos, (part.file + " lacks the end of " + part.after.front()));
    if (regenerate) {
      std::ofstream file(DRAINO_SOURCE_DIR "/" + part.file);
      REQUIRE((file << content.replace(start, end - start, part.text)).flush().good());
    } else if (content.substr(start, end - start) != part.text) {
      FAIL_CHECK(fmt::format("{} is out of date. Run `DRAINO_REGENERATE=1 policy_test`, or at line {} write:\n{}",
                             part.file, yaml::positionAt(content, start).line, part.text));
    }
  }
}

TEST_CASE("both schemas define each key's type") {
  for (const auto& [file, wanted] :
       std::initializer_list<std::pair<const char*, KeyFilter>>{{kPolicySchema, anyKey}, {kChartSchema, inChartMaps}}) {
    const yaml::Node schema = yaml::load(readSourceFile(file)).documents.at(0);
    for (const Key& key : keys()) {
      if (!wanted(key) || schema["definitions"][key.type].isMap()) continue;
      FAIL_CHECK(fmt::format(R"({} lacks "{}" under "definitions", which {} needs)", file, key.type, key.name));
    }
  }
}

}  // namespace draino::policy::testing
