#include "socket.hpp"

#include <fmt/format.h>
#include <openssl/err.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/write.hpp>

namespace draino::http {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

bool isTlsError(const error_code& error) {
  return error.category() == asio::error::get_ssl_category();
}

std::string explain(const error_code& error) {
  if (isTlsError(error)) {
    const auto packed = static_cast<unsigned long>(error.value());
    if (ERR_GET_REASON(packed) == SSL_R_WRONG_VERSION_NUMBER) return "the server does not speak TLS";
    const char* reason = ERR_reason_error_string(packed);
    return fmt::format("TLS failed: {}", reason != nullptr ? reason : "unknown cause");
  }
  if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) return "the connection was closed";
  return error == asio::error::connection_refused ? "connection refused" : error.message();
}

}  // namespace

Socket::Step Socket::whileOpen(Step step) {
  return [self = shared_from_this(), step = std::move(step)](const error_code& error, std::size_t bytes) {
    if (!self->closed_) step(error, bytes);
  };
}

void Socket::connect(const kubeconfig::Address& address, Done done) {
  auto resolved = [this, self = shared_from_this(), done = std::move(done)](const error_code& notFound,
                                                                            const Tcp::resolver::results_type& found) {
    if (closed_) return;
    if (notFound) return done("the host name was not found");
    asio::async_connect(socket_, found, [this, self, done](const error_code& error, const Tcp::endpoint& /*chosen*/) {
      if (closed_) return;
      error_code ignored;
      socket_.set_option(Tcp::no_delay(true), ignored);
      done(error ? explain(error) : "");
    });
  };
  resolver_.async_resolve(address.host, std::to_string(address.port), Tcp::resolver::numeric_service,
                          std::move(resolved));
}

void Socket::startTls(const TlsSettings& settings, Done done) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  hooks_ = {.settings = settings};
  if (!hooks_.install(context.native_handle())) return done(hooks_.refusal);
  tls_.emplace(socket_, context);
  hooks_.announceServerName(tls_->native_handle());
  const Step step = whileOpen([this, done = std::move(done)](const error_code& error, std::size_t /*bytes*/) {
    if (!error) return done("");
    if (!hooks_.refusal.empty()) return done(hooks_.refusal);
    done(isTlsError(error) ? explain(error) : "TLS handshake failed: " + explain(error));
  });
  tls_->async_handshake(asio::ssl::stream_base::client, [step](const error_code& error) { step(error, 0); });
}

void Socket::write(std::shared_ptr<const std::string> bytes, Done done) {
  const auto buffer = asio::buffer(*bytes);
  Step step = whileOpen([bytes = std::move(bytes), done = std::move(done)](const error_code& error, std::size_t) {
    if (!error) return done("");
    done(isTlsError(error) ? explain(error) : "the connection was closed while the request was being sent");
  });
  tls_ ? asio::async_write(*tls_, buffer, std::move(step)) : asio::async_write(socket_, buffer, std::move(step));
}

void Socket::read(Done done) {
  const auto room = received_.prepare(SSL3_RT_MAX_PLAIN_LENGTH);
  Step step = whileOpen([this, done = std::move(done)](const error_code& error, std::size_t bytes) {
    received_.commit(bytes);
    ended_ = error == asio::error::eof;
    if (!error) return done("");
    done(isTlsError(error) ? explain(error) : explain(error) + " before the reply was complete");
  });
  tls_ ? tls_->async_read_some(room, std::move(step)) : socket_.async_read_some(room, std::move(step));
}

void Socket::close() {
  closed_ = true;
  resolver_.cancel();
  error_code ignored;
  socket_.close(ignored);
}

}  // namespace draino::http
