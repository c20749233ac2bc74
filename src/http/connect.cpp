#include "draino/http/connect.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "call.hpp"
#include "draino/model/text.hpp"

namespace draino::http {
namespace {

class CallHandle final : public kube::Exchange {
 public:
  explicit CallHandle(std::shared_ptr<Call> call) : call_(std::move(call)) {
    IoThread::post([call = call_] { call->start(); });
  }

  ~CallHandle() override {
    call_->silence();
    IoThread::post([call = std::move(call_)] { call->cancel(); });
  }

  void resume() override {
    IoThread::post([call = call_] { call->resume(); });
  }

 private:
  std::shared_ptr<Call> call_;
};

class SocketTransport final : public kube::Transport {
 public:
  explicit SocketTransport(std::shared_ptr<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {}

  ~SocketTransport() override {
    IoThread::post([endpoint = std::move(endpoint_)] { endpoint->channels.drop(); });
  }

  std::unique_ptr<kube::Exchange> send(kube::HttpRequest request, kube::HttpReceiver receiver) override {
    return std::make_unique<CallHandle>(std::make_shared<Call>(endpoint_, std::move(request), std::move(receiver)));
  }

  void dropIdleConnections() override {
    IoThread::post([endpoint = endpoint_] { endpoint->channels.drop(); });
  }

 private:
  std::shared_ptr<Endpoint> endpoint_;
};

CredentialCache::Patience patienceWith(std::string_view source, model::Duration length) {
  return {length, {fmt::format("{} has given no credential within {}", source, model::formatDuration(length))}};
}

std::shared_ptr<CredentialCache> cacheFor(const kubeconfig::Connection& connection, const Options& options) {
  constexpr model::Duration kPatience = std::chrono::seconds(10);
  constexpr model::Duration kPatienceWithPerson = std::chrono::seconds(30);
  if (!connection.tokenFile.empty()) {
    return std::make_shared<CredentialCache>(
        tokenFileSource(connection.tokenFile, options.filePeriod, connection.token),
        patienceWith("token file " + model::printable(connection.tokenFile), kPatience));
  }
  if (!connection.exec) return std::make_shared<CredentialCache>(Credential{.token = connection.token});
  model::Duration patience = options.pluginPatience;
  if (patience == model::Duration::zero()) patience = isatty(STDERR_FILENO) != 0 ? kPatienceWithPerson : kPatience;
  return std::make_shared<CredentialCache>(
      pluginSource(*connection.exec, options.pluginTimeLimit),
      patienceWith("the credential plugin " + model::printable(connection.exec->command), patience));
}

}  // namespace

model::Result<std::unique_ptr<kube::Transport>> connect(kubeconfig::Connection connection, Options options) {
  const auto refuse = [&](const model::Error& error) {
    return model::Error{fmt::format("{}: {}", connection.source, error.message)};
  };
  auto trust = loadTrust(connection);
  if (!trust) return refuse(trust.error());
  auto identity = loadIdentity(connection.clientCertificate);
  if (!identity) return refuse(identity.error());

  TlsFiles tls(connection, {std::move(*trust), std::move(*identity)}, options.filePeriod);
  auto credentials = cacheFor(connection, options);
  Route route{std::move(connection.server), std::move(connection.proxy), options.maxChunkBytes,
              connection.disableCompression};
  return {std::make_unique<SocketTransport>(
      std::make_shared<Endpoint>(std::move(route), std::move(tls), std::move(credentials)))};
}

}  // namespace draino::http
