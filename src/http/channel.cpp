#include "channel.hpp"

#include <fmt/format.h>

#include <chrono>
#include <utility>

// Boost 1.74 needs <utility> first.
#include <boost/asio/steady_timer.hpp>

#include "io_thread.hpp"
#include "reply_reader.hpp"
#include "request_text.hpp"
#include "socket.hpp"

namespace draino::http {
namespace {

/// Load balancers drop an idle connection without a word, and a request on it would wait out its deadline.
constexpr std::chrono::seconds kIdleLimit{30};

class SocketChannel final : public Channel, public std::enable_shared_from_this<SocketChannel> {
 public:
  SocketChannel(Route route, TlsSettings tls) : route_(std::move(route)), tls_(std::move(tls)) {}

  void start(const kube::HttpRequest& request, const std::string& token, kube::HttpReceiver receiver) override {
    current_ = {.receiver = std::move(receiver), .active = true, .mayBeStale = socket_ != nullptr};
    auto text = requestText(route_, request, token);
    if (!text) return fail(text.error().message);
    current_.text = std::make_shared<const std::string>(std::move(*text));
    socket_ ? send() : connect();
  }

  void resume() override {
    if (current_.active && std::exchange(current_.paused, false)) deliver();
  }

  void cancel() override {
    if (current_.active) fail("cancelled");
  }

 private:
  using Found = ReplyReader::Found;

  struct Current {
    kube::HttpReceiver receiver;
    std::shared_ptr<const std::string> text;
    bool active = false;
    /// The connection was idle, and has yet to show that the server has not closed it meanwhile.
    bool mayBeStale = false;
    bool sent = false;
    bool paused = false;
  };

  /// Goes on with `next` if a step of the socket has worked.
  Socket::Done then(void (SocketChannel::*next)()) {
    return [this, self = shared_from_this(), next](const std::string& failure) {
      if (failure.empty()) return (this->*next)();
      if (current_.mayBeStale) return connect();
      if (socket_->ended() && reader_ && reader_->endsWithConnection()) return complete();
      fail(failure);
    };
  }

  void connect() {
    hangUp();
    reader_.reset();
    current_.mayBeStale = false;
    socket_ = std::make_shared<Socket>();
    const auto next = route_.proxy ? &SocketChannel::askForTunnel : &SocketChannel::startTls;
    socket_->connect(route_.proxy.value_or(route_.server), then(route_.server.tls ? next : &SocketChannel::send));
  }

  void askForTunnel() {
    reader_ = std::make_unique<ReplyReader>(route_.maxChunkBytes);
    socket_->write(std::make_shared<const std::string>(tunnelRequestText(route_)), then(&SocketChannel::awaitTunnel));
  }

  void awaitTunnel() {
    const Found found = reader_->next(socket_->received());
    if (found == Found::Nothing) return socket_->read(then(&SocketChannel::awaitTunnel));
    if (found != Found::Head) return fail(reader_->fault());
    const int status = std::exchange(reader_, nullptr)->head().status;
    if (status / 100 != 2) return fail(fmt::format("the proxy refused the tunnel with status {}", status));
    // Nothing that came in the clear may pass for the server's reply.
    socket_->received().clear();
    startTls();
  }

  void startTls() { socket_->startTls(tls_, then(&SocketChannel::send)); }

  void send() {
    current_.sent = true;
    reader_ = std::make_unique<ReplyReader>(route_.maxChunkBytes);
    socket_->write(current_.text, then(&SocketChannel::deliver));
  }

  /// Each callback may cancel the request.
  void deliver() {
    const auto self = shared_from_this();
    if (socket_->received().size() > 0) current_.mayBeStale = false;
    while (current_.active && !current_.paused) {
      switch (reader_->next(socket_->received())) {
        case Found::Nothing: return socket_->read(then(&SocketChannel::deliver));
        case Found::Head: current_.receiver.head(reader_->head()); break;
        case Found::Piece: current_.paused = !current_.receiver.data(reader_->piece()); break;
        case Found::End: return complete();
        case Found::Fault: return fail(reader_->fault());
      }
    }
  }

  void complete() {
    if (!reader_->keepsAlive() || socket_->ended() || socket_->received().size() > 0) hangUp();
    idle_.expires_after(kIdleLimit);
    idle_.async_wait([weak = weak_from_this()](const boost::system::error_code& setAgain) {
      const auto self = weak.lock();
      if (self && !setAgain && !self->current_.active) self->hangUp();
    });
    finish({});
  }

  void fail(const std::string& cause) {
    hangUp();
    current_.active = false;
    const std::string via = route_.proxy ? " through the proxy " + route_.proxy->url() : "";
    const kube::HttpEnd end{.kind = current_.sent ? kube::HttpEnd::Kind::Cut : kube::HttpEnd::Kind::NotSent,
                            .message = fmt::format("{}{}: {}", route_.server.url(), via, cause)};
    // One of the receiver's callbacks may be running.
    IoThread::post([self = shared_from_this(), end] { self->finish(end); });
  }

  void finish(kube::HttpEnd end) {
    reader_.reset();
    std::exchange(current_, {}).receiver.end(std::move(end));
  }

  void hangUp() {
    if (socket_) std::exchange(socket_, nullptr)->close();
  }

  Route route_;
  TlsSettings tls_;
  std::shared_ptr<Socket> socket_;
  std::unique_ptr<ReplyReader> reader_;
  boost::asio::steady_timer idle_{IoThread::context()};
  Current current_;
};

}  // namespace

std::shared_ptr<Channel> openChannel(const Route& route, const TlsSettings& tls) {
  return std::make_shared<SocketChannel>(route, tls);
}

}  // namespace draino::http
