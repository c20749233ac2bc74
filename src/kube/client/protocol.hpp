// Builds the API's paths and requests, and reads its failures.
#pragma once

#include <string>
#include <string_view>

#include "draino/kube/list.hpp"

/// The API's conventions for addresses and failures.
namespace draino::kube {

/// `ns` may be empty.
std::string collectionPath(std::string_view apiVersion, std::string_view ns, std::string_view plural);
std::string objectPath(std::string_view apiVersion, std::string_view ns, std::string_view plural,
                       std::string_view name);
/// The path and the field selector that a list and its watch share.
std::string scopedTarget(const Resource& resource, const Scope& scope);
void addParameter(std::string& target, std::string_view name, std::string_view value);
/// A GET that asks for protobuf, if the kind can be read in it.
HttpRequest readRequest(const Resource& resource, std::string target);

/// Deletes only the object with this UID.
std::string deleteOptionsBody(std::string_view uid);

/// "cannot VERB RESOURCE: CAUSE".
std::string failureLine(std::string_view verb, std::string_view resource, std::string_view cause);
/// The status code and what the body says about it, on one line.
std::string describeStatus(int status, std::string_view body);
/// Whether a failure is an admission webhook's denial.
bool isWebhookDenial(std::string_view body);
/// Whether a Status lists a cause of this type, or about this field.
bool hasCause(std::string_view body, std::string_view typeOrField);

/// How long to keep away after a 429.
model::Duration throttlePause(model::Duration retryAfter);

}  // namespace draino::kube
