#include "credential.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>

#include <algorithm>
#include <optional>

#include "draino/kubeconfig/token.hpp"
#include "draino/model/text.hpp"
#include "subprocess.hpp"

namespace draino::http {
namespace {

/// The status of an ExecCredential.
struct PluginReply {
  std::string token;
  kubeconfig::ClientCertificate certificate;
  std::optional<model::WallTime> expiry;
};

std::string stringMember(const rapidjson::Value& object, const char* name) {
  const auto member = object.FindMember(name);
  if (member == object.MemberEnd() || !member->value.IsString()) return {};
  return {member->value.GetString(), member->value.GetStringLength()};
}

// No error quotes the output: it may hold the credential.
model::Result<PluginReply> parsePluginReply(const std::string& output, const std::string& apiVersion) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag>(output.c_str());
  if (document.HasParseError() || !document.IsObject()) return model::Error{"did not print a JSON object"};
  if (stringMember(document, "kind") != "ExecCredential" || stringMember(document, "apiVersion") != apiVersion) {
    return model::Error{fmt::format("did not print an ExecCredential of version {}", apiVersion)};
  }
  const auto status = document.FindMember("status");
  if (status == document.MemberEnd() || !status->value.IsObject()) return model::Error{"printed no status"};

  PluginReply reply{.certificate = {stringMember(status->value, "clientCertificateData"),
                                    stringMember(status->value, "clientKeyData")}};
  if (const std::string text = stringMember(status->value, "token"); !text.empty()) {
    auto token = kubeconfig::parseToken(text);
    if (!token) return model::Error{"printed a bad token: " + token.error().message};
    reply.token = std::move(*token);
  } else if (reply.certificate == kubeconfig::ClientCertificate{}) {
    return model::Error{"printed neither a token nor a client certificate"};
  }
  if (const std::string text = stringMember(status->value, "expirationTimestamp"); !text.empty()) {
    reply.expiry = model::parseTimestamp(text);
    if (!reply.expiry) return model::Error{"printed an expirationTimestamp that is not an RFC 3339 time"};
  }
  return reply;
}

std::chrono::steady_clock::time_point onSteadyClock(model::WallTime time) {
  // The bound keeps a far date from overflowing the clock's nanoseconds.
  constexpr model::Duration kYear = std::chrono::hours(24 * 365);
  const auto now = std::chrono::time_point_cast<model::Duration>(std::chrono::system_clock::now());
  return std::chrono::steady_clock::now() + std::clamp(time - now, model::Duration::zero(), kYear);
}

class PluginRunner {
 public:
  PluginRunner(kubeconfig::ExecPlugin plugin, model::Duration timeLimit)
      : plugin_(std::move(plugin)), timeLimit_(timeLimit) {}

  model::Result<Credential> operator()(const std::stop_token& stop) {
    const auto output = captureOutput(plugin_, timeLimit_, stop);
    if (!output) return failure(output.error().message);
    const auto reply = parsePluginReply(*output, plugin_.apiVersion);
    if (!reply) return failure(reply.error().message);

    if (reply->certificate != certificate_) {
      auto identity = loadIdentity(reply->certificate);
      if (!identity) return failure("printed a bad credential: " + identity.error().message);
      certificate_ = reply->certificate;
      identity_ = std::move(*identity);
    }
    Credential credential{.token = reply->token, .identity = identity_};
    if (reply->expiry) credential.staleAt = onSteadyClock(*reply->expiry);
    return credential;
  }

 private:
  model::Error failure(const std::string& cause) const {
    return {fmt::format("the credential plugin {} {}", model::printable(plugin_.command), cause)};
  }

  kubeconfig::ExecPlugin plugin_;
  model::Duration timeLimit_;
  kubeconfig::ClientCertificate certificate_;
  Identity identity_;
};

}  // namespace

CredentialSource tokenFileSource(std::string path, model::Duration period, std::string lastToken) {
  return [path = std::move(path), period, last = Credential{.token = std::move(lastToken)}](
             const std::stop_token&) mutable -> model::Result<Credential> {
    auto token = kubeconfig::readTokenFile(path);
    if (!token && last.token.empty()) return token.error();
    if (token) last.token = std::move(*token);
    last.staleAt = std::chrono::steady_clock::now() + period;
    return last;
  };
}

CredentialSource pluginSource(kubeconfig::ExecPlugin plugin, model::Duration timeLimit) {
  return PluginRunner(std::move(plugin), timeLimit);
}

}  // namespace draino::http
