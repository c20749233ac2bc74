#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "draino/kube/transport.hpp"

namespace draino::test {

/// A transport for one thread that records each request, and answers only as the test says.
class ScriptedTransport final : public kube::Transport {
 public:
  struct Sent {
    kube::HttpRequest request;
    kube::HttpReceiver receiver;
    /// False once the sender has let go of the exchange, or the reply has ended.
    bool open = true;
    bool paused = false;

    bool targets(std::string_view part) const { return request.target.find(part) != std::string::npos; }
    void head(int status, model::Duration retryAfter = {}) const {
      if (open) receiver.head({status, retryAfter});
    }
    void data(std::string_view bytes) {
      if (open) paused = !receiver.data(bytes);
    }
    void end(kube::HttpEnd::Kind kind = kube::HttpEnd::Kind::Complete, std::string message = {}) {
      if (std::exchange(open, false)) receiver.end({kind, std::move(message)});
    }
    void reply(int status, std::string_view body, model::Duration retryAfter = {}) {
      head(status, retryAfter);
      data(body);
      end();
    }
  };

  std::unique_ptr<kube::Exchange> send(kube::HttpRequest request, kube::HttpReceiver receiver) override {
    return std::make_unique<Handle>(sent.emplace_back(Sent{std::move(request), std::move(receiver)}));
  }
  void dropIdleConnections() override { ++drops; }

  Sent& last() { return sent.at(sent.size() - 1); }

  std::deque<Sent> sent;
  int drops = 0;

 private:
  class Handle final : public kube::Exchange {
   public:
    explicit Handle(Sent& sent) : sent_(sent) {}
    ~Handle() override { sent_.open = false; }
    void resume() override { sent_.paused = false; }

   private:
    Sent& sent_;
  };
};

}  // namespace draino::test
