#include "client/version.hpp"

#include <fmt/core.h>

#include <charconv>
#include "client/protocol.hpp"
#include "draino/kube/json.hpp"
#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

constexpr std::chrono::seconds kVersionTimeout{10};

bool isNumericVersion(std::string_view version) {
  return !version.empty() && version.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::optional<std::uint64_t> versionNumber(std::string_view version) {
  std::uint64_t number = 0;
  const auto [end, fault] = std::from_chars(version.data(), version.data() + version.size(), number);
  return fault == std::errc() && end == version.data() + version.size() ? std::optional(number) : std::nullopt;
}

bool isOlderVersion(std::string_view version, std::string_view than) {
  return isNumericVersion(version) && isNumericVersion(than) &&
         std::pair(version.size(), version) < std::pair(than.size(), than);
}

std::string describeStepBack(std::string_view from, std::string_view to) {
  return fmt::format("the version went back from {} to {}, as after a restore of etcd", model::printable(from),
                     model::printable(to));
}

void readVersion(Client& client, const Resource& resource, const Scope& scope, const Lifetime& owner,
                 std::function<void(const Reply&, const std::string& version)> done) {
  // Any namespace gives the same version, and to look for a name in all of them the server may read every object.
  const bool searches = resource.onlyByName && scope.ns.empty();
  std::string target = scopedTarget(resource, {.ns = searches ? "default" : scope.ns, .name = scope.name});
  addParameter(target, "limit", "1");
  const auto version = std::make_shared<std::string>();
  const auto digest = [version](std::string body) {
    auto read =
        decodeText(std::move(body), [](const Json& list) { return list["metadata"]["resourceVersion"].text(); });
    if (read) *version = std::move(*read);
  };
  client.send({.verb = "list",
               .resource = std::string(resource.plural),
               .http = {"GET", std::move(target)},
               .timeout = kVersionTimeout,
               .maxReplyBytes = kMaxObjectBytes,
               .stillWanted = [alive = owner.witness()] { return !alive.expired(); },
               .digest = digest},
              owner.guard([version, done = std::move(done)](const Reply& reply) { done(reply, *version); }));
}

}  // namespace draino::kube
