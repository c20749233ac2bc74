#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "draino/model/text.hpp"
#include "draino/policy/keys.hpp"
#include "draino/policy/parse.hpp"

namespace {

using namespace draino;

std::string normalForms(const policy::Parsed& parsed) {
  std::string text;
  for (const policy::Policy& each : parsed.policies) text += yaml::toJson(policy::normalForm(each));
  return text + yaml::toJson(policy::normalForm(parsed.workloads));
}

/// Either printable errors, or policies and workloads that the accepted text gives again.
void check(const policy::Parsed& parsed) {
  // `workloads` may stand alone, and be an empty list.
  const bool namesWorkloads = parsed.acceptedText.find("workloads") != std::string::npos;
  const bool empty = parsed.policies.empty() && parsed.workloads.empty();
  if ((!parsed.errors.empty() && !empty) || (parsed.errors.empty() && empty && !namesWorkloads) ||
      parsed.acceptedText.size() > policy::kMaxTextBytes)
    std::abort();
  for (const policy::Diagnostic& error : parsed.errors) {
    if (error.fix.empty() || model::printable(error.text(), std::string::npos) != error.text()) std::abort();
  }
  if (normalForms(policy::parseText(parsed.acceptedText, "team", {})) != normalForms(parsed)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  check(policy::parseText(text, "team", {}));
  model::Labels ownKeys{{"nodeSelector", "*"}, {"conditions", "A"}};
  ownKeys.set(std::string(policy::keys()[size % policy::keys().size()].name), text);
  check(policy::parseConfigMap(ownKeys, "team", {}));
  return 0;
}
