#include "client/call.hpp"

#include <fmt/core.h>

#include <optional>

#include "client/gunzip.hpp"
#include "client/protocol.hpp"

namespace draino::kube {
namespace {

// A webhook's denial can be megabytes long, and only its start is shown.
constexpr std::size_t kMostFailureBytes = std::size_t{128} << 10;
/// A reply goes to its decoder in steps of this size, which is small enough to be still in the processor's cache.
constexpr std::size_t kOfferStep = std::size_t{192} << 10;

}  // namespace

/// Gathers the reply on the transport's threads, and hands it to the executor once.
class Call::Collector {
 public:
  Collector(Executor& executor, const Request& request, Client::Callback deliver)
      : executor_(executor),
        limit_(request.maxReplyBytes),
        digest_(request.digest),
        digestStart_(request.digestStart),
        deliver_(std::move(deliver)) {}

  void head(HttpHead head) {
    reply_.status = head.status;
    reply_.retryAfter = head.retryAfter;
    if (!reply_.ok()) limit_ = kMostFailureBytes;
    if (head.gzipped) gunzip_.emplace();
  }

  bool data(std::string_view bytes) {
    if (!deliver_) return false;
    if (append(bytes)) {
      offerStart();
      return true;
    }
    if (reply_.ok()) {
      handOver({.kind = Reply::Kind::TooLarge, .message = fmt::format("the reply is over {} bytes", limit_)});
    } else {
      handOverFailure();
    }
    return false;
  }

  void end(HttpEnd end) {
    if (!deliver_) return;
    if (end.kind != HttpEnd::Kind::Complete) {
      const bool sent = end.kind == HttpEnd::Kind::Cut;
      handOver({.kind = sent ? Reply::Kind::Lost : Reply::Kind::NotSent, .message = std::move(end.message)});
      return;
    }
    if (gunzip_ && gunzip_->state() != Gunzip::State::Whole) {
      handOver({.kind = Reply::Kind::Lost, .message = "the compressed reply is damaged or cut short"});
      return;
    }
    if (!reply_.ok()) return handOverFailure();
    if (digest_) digest_(std::exchange(reply_.body, {}));
    handOver(std::move(reply_));
  }

 private:
  /// False if the body would pass its limit.
  bool append(std::string_view bytes) {
    if (gunzip_) {
      gunzip_->feed(bytes, reply_.body, limit_);
      return gunzip_->state() != Gunzip::State::TooLarge;
    }
    const std::size_t room = limit_ - reply_.body.size();
    reply_.body += bytes.substr(0, room);
    return bytes.size() <= room;
  }

  void offerStart() {
    if (!digestStart_ || !reply_.ok() || reply_.body.size() < nextOffer_) return;
    reply_.body.erase(0, digestStart_(reply_.body));
    nextOffer_ = reply_.body.size() + kOfferStep;
  }

  void handOverFailure() {
    reply_.message = describeStatus(reply_.status, reply_.body);
    reply_.denied = isWebhookDenial(reply_.body);
    handOver(std::move(reply_));
  }

  void handOver(Reply reply) {
    executor_.post([deliver = std::exchange(deliver_, nullptr), reply = std::move(reply)]() mutable {
      deliver(std::move(reply));
    });
  }

  Executor& executor_;
  std::size_t limit_;
  std::function<void(std::string)> digest_;
  std::function<std::size_t(std::string_view)> digestStart_;
  std::size_t nextOffer_ = kOfferStep;
  Client::Callback deliver_;
  Reply reply_;
  std::optional<Gunzip> gunzip_;
};

Call::Call(Executor& executor, Transport& transport, const Request& request, Client::Callback done)
    : done_(std::move(done)), deadline_(executor) {
  const model::Duration patience = request.timeout + request.timeout / 10;
  deadline_.after(patience, [this, &transport, patience] {
    transport.dropIdleConnections();
    finish({.kind = Reply::Kind::Lost, .message = "no reply within " + model::formatDuration(patience)});
  });

  HttpRequest http = request.http;
  addParameter(http.target, "timeout", fmt::format("{}ms", request.timeout.count()));
  const auto collector = std::make_shared<Collector>(
      executor, request, lifetime_.guard([this](Reply reply) { finish(std::move(reply)); }));
  exchange_ = transport.send(std::move(http), {[collector](HttpHead head) { collector->head(head); },
                                               [collector](std::string_view bytes) { return collector->data(bytes); },
                                               [collector](HttpEnd end) { collector->end(std::move(end)); }});
}

void Call::finish(Reply reply) {
  exchange_.reset();
  deadline_.cancel();
  lifetime_.revoke();
  std::exchange(done_, nullptr)(std::move(reply));
}

}  // namespace draino::kube
