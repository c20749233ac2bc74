#include "decode/decode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

std::string nameForMessage(const Json& object) {
  const auto name = tryDecode([&] {
    const Json metadata = object["metadata"];
    const std::string ns = metadata["namespace"].text();
    return (ns.empty() ? ns : ns + "/") + metadata["name"].nonEmptyText();
  });
  return name ? model::printable(*name) : "(unnamed)";
}

}  // namespace

void decodeInto(Batch& batch, const Resource& resource, const Json& object) {
  try {
    batch.add(object.describedBy(resource.fields));
  } catch (const Malformed& malformed) {
    throw Malformed(fmt::format("{} {}: {}", resource.kind, nameForMessage(object), malformed.what()));
  }
}

model::Requirement decodeRequirement(const Json& requirement) {
  using Operator = model::Requirement::Operator;
  static constexpr std::array<std::pair<std::string_view, Operator>, 6> kOperators{{
      {"In", Operator::In},
      {"NotIn", Operator::NotIn},
      {"Exists", Operator::Exists},
      {"DoesNotExist", Operator::DoesNotExist},
      {"Gt", Operator::GreaterThan},
      {"Lt", Operator::LessThan},
  }};
  const Json op = requirement["operator"];
  const auto* known =
      std::find_if(kOperators.begin(), kOperators.end(), [&](const auto& entry) { return entry.first == op.view(); });
  op.expect(known != kOperators.end(), "a known operator");
  return {requirement["key"].text(), known->second, requirement["values"].texts()};
}

model::Selector decodeSelector(const Json& selector) {
  model::Selector decoded{selector["matchExpressions"].map(decodeRequirement)};
  for (const auto& [key, value] : selector["matchLabels"].labels()) {
    decoded.requirements.push_back({key, model::Requirement::Operator::In, {value}});
  }
  return decoded;
}

}  // namespace draino::kube
