#include "channel.hpp"

#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <cstdint>
#include <utility>
#include <vector>

// Boost 1.74 needs <utility> first.
#include <cpprest/http_client.h>

#include "body_sink.hpp"
#include "draino/model/text.hpp"
#include "failure.hpp"
#include "io_thread.hpp"

// cpprestsdk's own definition frees nothing outside Windows, so each connection would leak the proxy's password.
void web::details::zero_memory_deleter::operator()(utility::string_t* data) const {
  delete data;
}

namespace draino::http {
namespace {

namespace rest = web::http;

// Deadlines are the caller's. But cpprestsdk cannot cancel a request whose proxy has not answered yet, and only its
// idle timer ever frees that socket.
constexpr std::chrono::minutes kIdleLimitWithProxy{15};
constexpr std::chrono::hours kNoIdleLimit{24 * 365};
constexpr std::string_view kProtobufType = "application/vnd.kubernetes.protobuf";

/// cpprestsdk hands the host to the resolver as written, so an IPv6 address must lose its brackets.
std::string dialUrl(const kubeconfig::Address& address) {
  return fmt::format("{}://{}:{}", address.tls ? "https" : "http", address.host, address.port);
}

rest::client::http_client makeClient(const Route& route, const std::shared_ptr<TlsHooks>& hooks) {
  rest::client::http_client_config config;
  config.set_max_redirects(0);
  config.set_timeout(route.proxy ? kIdleLimitWithProxy : kNoIdleLimit);
  config.set_validate_certificates(hooks->trust.roots != nullptr);
  config.set_tlsext_sni_enabled(false);
  config.set_ssl_context_callback([hooks](auto& context) { hooks->install(context.native_handle()); });
  if (!route.proxy) return {dialUrl(route.server), config};

  web::web_proxy proxy{web::uri(dialUrl(*route.proxy))};
  if (!route.proxy->user.empty()) proxy.set_credentials({route.proxy->user, route.proxy->password});
  config.set_proxy(proxy);
  return {fmt::format("{}://{}", route.server.tls ? "https" : "http", route.server.authority()), config};
}

kube::HttpHead headOf(const rest::http_response& response) {
  std::string text;
  response.headers().match("Retry-After", text);
  std::uint32_t seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  std::string encoding;
  response.headers().match("Content-Encoding", encoding);
  return {.status = response.status_code(),
          .retryAfter = std::chrono::seconds(seconds),
          .gzipped = encoding == "gzip",
          // Priority and fairness, which sets this, comes after authentication.
          .authenticated = response.headers().has("X-Kubernetes-PF-FlowSchema-UID"),
          .protobuf = response.headers().content_type().starts_with(kProtobufType)};
}

/// Has a cpprestsdk client to itself, so that whatever the TLS hooks see belongs to the request under way.
class RestChannel final : public Channel, public std::enable_shared_from_this<RestChannel> {
 public:
  RestChannel(Route route, TlsSettings tls) : route_(std::move(route)), tls_(std::move(tls)) {}

  void start(const kube::HttpRequest& request, const std::string& token, kube::HttpReceiver receiver) override {
    current_ = {.receiver = std::move(receiver)};
    const auto self = shared_from_this();
    try {
      if (!client_) client_ = makeClient(route_, makeHooks());
      client_->request(compose(request, token), current_.cancellation.get_token())
          .then([self](const pplx::task<rest::http_response>& head) { self->onHead(head); });
    } catch (const std::exception& error) {
      IoThread::post([self, cause = model::printable(error.what())] { self->fail(cause); });
    }
  }

  void resume() override {
    if (!current_.held || !current_.headDelivered) return;
    if (!current_.held->delivered) {
      current_.held->delivered = true;
      if (!deliver(current_.held->bytes)) return;
    }
    releaseHeld();
  }

  void cancel() override {
    current_.cancellation.cancel();
    releaseHeld();
  }

 private:
  /// Bytes whose write cpprestsdk is waiting on.
  struct Held {
    std::string_view bytes;
    bool delivered = false;
    pplx::task_completion_event<std::size_t> written;
  };

  struct Current {
    kube::HttpReceiver receiver;
    pplx::cancellation_token_source cancellation;
    bool sent = false;
    bool headDelivered = false;
    std::optional<Held> held;
    std::size_t bytesGathered = 0;
    /// Why this side broke off, which says more than the error that follows from it.
    std::string refusal;
  };

  std::shared_ptr<TlsHooks> makeHooks() {
    // Hooks fire only during a request, whose continuations keep this object alive.
    return std::make_shared<TlsHooks>(TlsHooks{
        .trust = tls_.trust,
        .identity = tls_.identity,
        .refused = [this](std::string cause) { current_.refusal = std::move(cause); },
        .received = [this](std::size_t size) { onRecord(size); },
    });
  }

  rest::http_request compose(const kube::HttpRequest& request, const std::string& token) {
    rest::http_request message(request.method);
    message.set_request_uri(route_.server.pathPrefix + request.target);
    message.headers().add("Host", route_.server.authority());
    message.headers().add("User-Agent", "draino/" DRAINO_VERSION);
    if (request.acceptsProtobuf) message.headers().add("Accept", std::string(kProtobufType));
    message.headers().add("Accept", "application/json, */*");
    if (request.acceptsGzip && !route_.disableCompression) message.headers().add("Accept-Encoding", "gzip");
    if (!token.empty()) message.headers().add("Authorization", "Bearer " + token);
    for (const auto& [name, value] : request.headers) {
      // add() would join the values of one name with commas, and the server would take them for one.
      std::string& lines = message.headers()[name];
      lines += lines.empty() ? value : "\r\n" + name + ": " + value;
    }
    if (!request.body.empty()) {
      // The overloads for strings cast their buffer to a type that it does not have.
      message.set_body(std::vector<std::uint8_t>(request.body.begin(), request.body.end()));
      message.headers().set_content_type(request.contentType);
    }
    // Stays set when cpprestsdk repeats the request on a new connection and that one is refused.
    message.set_progress_handler([this](rest::message_direction::direction, std::uint64_t) { current_.sent = true; });
    const Concurrency::streams::streambuf<std::uint8_t> sink(
        std::make_shared<BodySink>([this](const char* bytes, std::size_t size) { return onBody(bytes, size); }));
    message.set_response_stream(sink.create_ostream());
    return message;
  }

  void onRecord(std::size_t size) {
    current_.bytesGathered += size;
    if (current_.bytesGathered <= route_.maxChunkBytes || !current_.refusal.empty()) return;
    refuseOversize();
    // Not from inside OpenSSL: cpprestsdk may hold the lock that cancelling takes.
    IoThread::post([self = shared_from_this()] { self->cancel(); });
  }

  void refuseOversize() {
    current_.refusal = fmt::format("the reply's head or one of its chunks is over {} bytes", route_.maxChunkBytes);
  }

  void onHead(const pplx::task<rest::http_response>& head) {
    if (!succeeded(head)) return;
    const rest::http_response response = head.get();
    if (!cancelled()) current_.receiver.head(headOf(response));
    current_.headDelivered = true;
    resume();
    response.content_ready().then([self = shared_from_this()](const pplx::task<rest::http_response>& whole) {
      if (!self->succeeded(whole)) return;
      if (self->cancelled() || !self->current_.refusal.empty()) return self->fail("cancelled");
      self->finish({});
    });
  }

  pplx::task<std::size_t> onBody(const char* bytes, std::size_t size) {
    current_.bytesGathered = 0;
    // cpprestsdk passes on a negative chunk size, too.
    if (size > route_.maxChunkBytes) {
      refuseOversize();
      cancel();
    }
    if (cancelled()) return pplx::task_from_result(size);
    // The first bytes can overtake the task that brings the head.
    if (current_.headDelivered && deliver({bytes, size})) return pplx::task_from_result(size);
    current_.held = {.bytes = {bytes, size}, .delivered = current_.headDelivered};
    return pplx::create_task(current_.held->written);
  }

  bool deliver(std::string_view bytes) { return current_.receiver.data(bytes) || cancelled(); }

  bool cancelled() const { return current_.cancellation.get_token().is_canceled(); }

  void releaseHeld() {
    if (const auto held = std::exchange(current_.held, std::nullopt)) held->written.set(held->bytes.size());
  }

  /// Every task's outcome passes through here: an exception that nobody looked at would end the process.
  bool succeeded(const pplx::task<rest::http_response>& step) {
    try {
      step.get();
      return true;
    } catch (const rest::http_exception& error) {
      fail(explainFailure(error.what(), error.error_code().value()));
    } catch (const std::exception& error) {
      fail(model::printable(error.what()));
    }
    return false;
  }

  void fail(const std::string& cause) {
    const std::string via = route_.proxy ? " through the proxy " + route_.proxy->url() : "";
    finish({.kind = current_.sent ? kube::HttpEnd::Kind::Cut : kube::HttpEnd::Kind::NotSent,
            .message = fmt::format("{}{}: {}", route_.server.url(), via,
                                   current_.refusal.empty() ? cause : current_.refusal)});
  }

  void finish(kube::HttpEnd end) { std::exchange(current_.receiver, {}).end(std::move(end)); }

  Route route_;
  TlsSettings tls_;
  std::optional<rest::client::http_client> client_;
  Current current_;
};

}  // namespace

std::shared_ptr<Channel> openChannel(const Route& route, const TlsSettings& tls) {
  return std::make_shared<RestChannel>(route, tls);
}

}  // namespace draino::http
