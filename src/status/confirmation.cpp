#include "draino/status/confirmation.hpp"

#include <fmt/format.h>

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/selector.hpp"

namespace draino::status {

std::string withConfirmation(std::string_view question, std::string_view challenge) {
  kube::JsonWriter value;
  value.value(challenge);
  return fmt::format(R"({},"confirmation":{}}})", question.substr(0, question.rfind('}')), value.text());
}

std::optional<std::string> confirmationOf(std::string_view question) {
  const auto found = kube::decodeText(std::string(question), [](const kube::Json& json) {
    return json["confirmation"] ? std::optional(json["confirmation"].text()) : std::nullopt;
  });
  // One that cannot be read confirms nothing.
  return found ? *found : std::string();
}

std::string encodeChallenge(std::string_view id, std::string_view challenge) {
  kube::JsonWriter json;
  return json.beginObject().field("challenge", challenge).field("question", id).endObject().take();
}

std::string challengeTo(std::string_view answer, std::string_view id) {
  const auto found = kube::decodeText(std::string(answer), [&](const kube::Json& json) {
    return json["question"].view() == id ? json["challenge"].text() : std::string();
  });
  return found && model::isDnsLabel(*found) ? *found : "";
}

}  // namespace draino::status
