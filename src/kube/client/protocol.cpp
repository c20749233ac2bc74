#include "client/protocol.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "decode/object_fields.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/text.hpp"
#include "protobuf/protobuf.hpp"

namespace draino::kube {
namespace {

bool isUnreserved(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '-' || letter == '.' || letter == '_' || letter == '~';
}

std::string escapeFieldValue(std::string_view value) {
  std::string escaped;
  for (const char letter : value) {
    if (letter == '\\' || letter == ',' || letter == '=') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

/// The message of a Status, even of one that is cut short; of anything else, the whole body.
std::string statusMessage(std::string_view body) {
  if (protobuf::isEncoded(body)) {
    const auto message = tryDecode(
        [&] { return protobuf::Document(protobuf::Envelope(body).message, statusFields()).root()["message"].text(); });
    return message ? *message : message.error().message;
  }
  const auto message = decodeText(std::string(body), [](const Json& root) { return root["message"].nonEmptyText(); });
  if (message) return *message;
  constexpr std::string_view kKey = R"("message":")";
  const std::size_t key = body.find(kKey);
  return std::string(key == std::string_view::npos ? body : body.substr(key + kKey.size()));
}

}  // namespace

std::string percentEncode(std::string_view text) {
  // Left as they are, these two would name another path.
  const bool dotSegment = text == "." || text == "..";
  std::string encoded;
  for (const char letter : text) {
    if (isUnreserved(letter) && !dotSegment) {
      encoded += letter;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return encoded;
}

std::string collectionPath(std::string_view apiVersion, std::string_view ns, std::string_view plural) {
  const std::string root = fmt::format("/{}/{}", apiVersion == "v1" ? "api" : "apis", apiVersion);
  if (ns.empty()) return fmt::format("{}/{}", root, plural);
  return fmt::format("{}/namespaces/{}/{}", root, percentEncode(ns), plural);
}

std::string objectPath(std::string_view apiVersion, std::string_view ns, std::string_view plural,
                       std::string_view name) {
  return fmt::format("{}/{}", collectionPath(apiVersion, ns, plural), percentEncode(name));
}

std::string scopedTarget(const Resource& resource, const Scope& scope) {
  const std::string_view ns = resource.onlyNamespace.empty() ? std::string_view(scope.ns) : resource.onlyNamespace;
  std::string target = collectionPath(resource.apiVersion, ns, resource.plural);
  std::vector<std::string> fields;
  if (resource.onlyByName || !scope.name.empty()) fields.push_back("metadata.name=" + escapeFieldValue(scope.name));
  if (!scope.fields.empty()) fields.push_back(scope.fields);
  if (!fields.empty()) addParameter(target, "fieldSelector", fmt::to_string(fmt::join(fields, ",")));
  return target;
}

void addParameter(std::string& target, std::string_view name, std::string_view value) {
  target += fmt::format("{}{}={}", target.find('?') == std::string::npos ? '?' : '&', name, percentEncode(value));
}

HttpRequest readRequest(const Resource& resource, std::string target) {
  return {.method = "GET", .target = std::move(target), .acceptsProtobuf = static_cast<bool>(resource.fields)};
}

std::string deleteOptionsBody(std::string_view uid) {
  JsonWriter json;
  json.beginObject().field("apiVersion", "v1").field("kind", "DeleteOptions");
  return json.beginObject("preconditions").field("uid", uid).endObject().endObject().take();
}

std::string failureLine(std::string_view verb, std::string_view resource, std::string_view cause) {
  return fmt::format("cannot {} {}: {}", verb, resource, cause);
}

std::string describeStatus(int status, std::string_view body) {
  const std::string detail = model::printable(model::trim(statusMessage(body)), 512);
  return detail.empty() ? fmt::format("HTTP {}", status) : fmt::format("{} (HTTP {})", detail, status);
}

bool isWebhookDenial(std::string_view body) {
  // The server puts this before the webhook's words. Every other field is the webhook's to choose.
  return statusMessage(body).starts_with("admission webhook ");
}

bool hasCause(std::string_view body, std::string_view typeOrField) {
  const auto found = decodeText(std::string(body), [&](const Json& root) {
    bool any = false;
    root["details"]["causes"].forEach([&](const Json& cause) {
      any = any || cause["reason"].view() == typeOrField || cause["field"].view() == typeOrField;
    });
    return any;
  });
  return found && *found;
}

model::Duration throttlePause(model::Duration retryAfter) {
  return std::clamp<model::Duration>(retryAfter, std::chrono::seconds(1), std::chrono::minutes(1));
}

}  // namespace draino::kube
