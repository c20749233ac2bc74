#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "drainoctl.hpp"

namespace draino::cli::testing {
namespace {

/// Validates a directory that holds a valid policy and this text.
Ran validateBeside(const std::string& text, const std::string& name = "other.yaml") {
  const auto directory = std::filesystem::temp_directory_path() / fmt::format("drainoctl-tree-{}", getpid());
  std::filesystem::create_directory(directory);
  std::ofstream(directory / "policy.yaml") << "nodeSelector: pool=a\nconditions: [KernelDeadlock]\n";
  std::ofstream(directory / name) << text;
  Ran ran = drainoctl({"validate", "--strict", directory});
  std::filesystem::remove_all(directory);
  return ran;
}

TEST_CASE("in a directory, a file that holds no policy is passed over even if it is not YAML") {
  const char* deployment =
      "{{- if .Values.on }}\nkind: Deployment\nspec:\n  nodeSelector: {{ toYaml .Values.nodes }}\n"
      "  volumes: [{configMap: {name: draino-config}}]\n{{- end }}\n";
  for (const char* text : {
           deployment,
           "kind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  a: {{ .Values.a }}\n",
           "Conditions: {Big: !Equals [a, b]}\nParameters: {}\nResources:\n  Group:\n    Taints: !Ref Taints\n",
           "{\n  // conditions: none\n  \"compilerOptions\": {\"strict\": true}, /* more */\n}\n",
           "{\"data\": [1, 2]}",
           "kind: ConfigMap\nmetadata: {labels: {a: b}}\n",
           "\x01\x02\xff",
       }) {
    checkRan(validateBeside(text), 0, "Passed: 1 valid policy");
  }
}

TEST_CASE("in a directory, a broken file that holds a policy is an error") {
  for (const char* text : {
           "nodeSelector: pool=b\nconditions: [A\n",
           "nodeSelector: !spot\nconditions: [A]\n",
           "nodeSelector:\n\tpool: b\n\tzone: c\n\tos: d\nconditions: A\n",
           "{\n  // mine\n  \"nodeSelector\": {\"a\": \"b\", \"c\": \"d\", \"e\": \"f\"},\n  \"conditions\": [\"A\"\n}",
           "{\u201cnodeSelector\u201d: a, \u201cconditions\u201d: [A}",
           "configs:\n- {name: a, nodeSelector: *, conditions: A}\n",
           "kind: ConfigMap\nmetadata:\n  name: draino-config\ndata:\n  config.yaml: {{ .Values.policy }}\n",
           "kind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\ndata:\n  nodeSelector: a\n  conditions: A\n",
           "a: !Ref b\n---\nkind: ConfigMap\nmetadata: {name: \"draino-config\"}\n",
           "metadata: {name: draino-config}\ndata: {config.yaml: x}\n",
       }) {
    INFO(std::string(text));
    checkRan(validateBeside(text), 1, "other.yaml:");
  }
  checkRan(validateBeside(std::string("a\0:\0", 4)), 1, "UTF-16 without a byte order mark");
  checkRan(validateBeside("[", "draino-config.yaml"), 1, "draino-config.yaml:");
}

}  // namespace
}  // namespace draino::cli::testing
