#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "draino/http/connect.hpp"
#include "unit/kubeconfig/scratch.hpp"

namespace draino::test {

using EndKind = kube::HttpEnd::Kind;

inline void waitUntil(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("gave up waiting");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

struct Reply {
  kube::HttpHead head;
  std::string body;
  std::optional<kube::HttpEnd> end;
};

/// An exchange, and what has arrived of its reply.
class Recording {
 public:
  enum class Pace : bool { Flowing, PauseAfterEachPiece };

  Recording(kube::Transport& transport, kube::HttpRequest request, Pace pace = Pace::Flowing) {
    const auto head = [this](kube::HttpHead arrived) {
      const std::lock_guard lock(mutex_);
      CHECK(reply_.head.status == 0);
      reply_.head = arrived;
    };
    const auto data = [this, pace](std::string_view bytes) {
      const std::lock_guard lock(mutex_);
      if (reply_.head.status == 0 || reply_.end) FAIL_CHECK("data came before the head or after the end");
      reply_.body += bytes;
      return pace == Pace::Flowing;
    };
    const auto end = [this](kube::HttpEnd arrived) {
      const std::lock_guard lock(mutex_);
      CHECK(!reply_.end);
      checkKeepsSecrets(arrived.message);
      reply_.end = std::move(arrived);
    };
    exchange_ = transport.send(std::move(request), {head, data, end});
  }

  Reply soFar() const {
    const std::lock_guard lock(mutex_);
    return reply_;
  }

  Reply whole() const {
    waitUntil([&] { return soFar().end.has_value(); });
    return soFar();
  }

  void resume() { exchange_->resume(); }

 private:
  mutable std::mutex mutex_;
  Reply reply_;
  std::unique_ptr<kube::Exchange> exchange_;
};

inline std::unique_ptr<kube::Transport> connected(const kubeconfig::Connection& connection,
                                                  const http::Options& options = {}) {
  auto transport = http::connect(connection, options);
  if (!transport) FAIL(transport.error().message);
  return std::move(*transport);
}

/// A reply that must arrive whole.
inline Reply fetch(kube::Transport& transport, const kube::HttpRequest& request = {"GET", "/"}) {
  Reply reply = Recording(transport, request).whole();
  CHECK_MESSAGE(reply.end->kind == EndKind::Complete, reply.end->message);
  return reply;
}

inline void checkFails(kube::Transport& transport, EndKind kind, const std::string& words,
                       const kube::HttpRequest& request = {"GET", "/"}) {
  const kube::HttpEnd end = *Recording(transport, request).whole().end;
  CHECK_MESSAGE(end.kind == kind, end.message);
  checkMentions(end.message, words);
}

inline std::string execCredential(const std::string& status, const std::string& version = "v1") {
  return fmt::format(R"({{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/{}","status":{{{}}}}})",
                     version, status);
}

inline std::string certificateStatus(const kubeconfig::ClientCertificate& pem) {
  return fmt::format(R"("clientCertificateData":{:?},"clientKeyData":{:?})", pem.chain, pem.key);
}

}  // namespace draino::test
