#include "draino/http/serve.hpp"

#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

// Boost 1.74 needs <utility> first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "draino/model/text.hpp"

namespace draino::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// A browser sends every cookie that it has for localhost.
constexpr std::size_t kMostHeadBytes = std::size_t{60} << 10;
constexpr std::chrono::seconds kTimeToAsk{5};
constexpr std::chrono::seconds kTimeToListen{60};
constexpr std::size_t kHandlerThreads = 8;

std::string decodedPath(std::string_view target) {
  target = target.substr(0, target.find('?'));
  std::string path;
  while (!target.empty()) {
    unsigned char byte = 0;
    const bool escaped = target.size() >= 3 && target.front() == '%' &&
                         std::from_chars(target.data() + 1, target.data() + 3, byte, 16).ptr == target.data() + 3;
    path += escaped ? static_cast<char>(byte) : target.front();
    target.remove_prefix(escaped ? 3 : 1);
  }
  return path;
}

std::string replyText(const PageReply& reply, bool withBody) {
  const auto status = boost::beast::http::int_to_status(static_cast<unsigned>(reply.status));
  std::string text = fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\n", reply.status,
                                 std::string(boost::beast::http::obsolete_reason(status)));
  if (status != boost::beast::http::status::not_modified)
    text += fmt::format("Content-Length: {}\r\n", reply.body.size());
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n";
  return withBody ? std::move(text) + reply.body : text;
}

std::string answerTo(const std::string& head, const PageHandler& handler) {
  boost::beast::http::request_parser<boost::beast::http::empty_body> parser;
  parser.header_limit(kMostHeadBytes);
  error_code error;
  parser.put(asio::buffer(head), error);
  if (error) return replyText({.status = 400}, false);
  const auto& parsed = parser.get();
  PageRequest request{std::string(parsed.method_string()), decodedPath(std::string(parsed.target()))};
  for (const auto& field : parsed) {
    request.headers.emplace(model::lowerCase(std::string(field.name_string())), std::string(field.value()));
  }
  try {
    return replyText(handler(request), request.method != "HEAD");
  } catch (const std::exception&) {
    return replyText({.status = 500}, false);
  }
}

/// One thread has the sockets, so that an idle connection holds none of the handlers' threads.
struct PageServer {
  struct Visitor {
    tcp::socket socket;
    asio::steady_timer deadline;
    /// The request's head, and then the reply.
    std::string text;
  };
  using VisitorPtr = std::shared_ptr<Visitor>;

  void accept() {
    acceptor.async_accept([this](const error_code& error, tcp::socket socket) {
      // Such as for want of descriptors, which trying again at once would not mend.
      if (error) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (!error) read(std::make_shared<Visitor>(Visitor{std::move(socket), asio::steady_timer(io)}));
      accept();
    });
  }

  static void allow(const VisitorPtr& visitor, std::chrono::seconds time) {
    visitor->deadline.expires_after(time);
    visitor->deadline.async_wait([weak = std::weak_ptr(visitor)](error_code error) {
      if (const VisitorPtr late = error ? nullptr : weak.lock()) late->socket.close(error);
    });
  }

  void read(const VisitorPtr& visitor) {
    allow(visitor, kTimeToAsk);
    asio::async_read_until(visitor->socket, asio::dynamic_buffer(visitor->text, kMostHeadBytes), "\r\n\r\n",
                           [this, visitor](const error_code& error, std::size_t /*length*/) {
                             if (!error) answer(visitor);
                           });
  }

  void answer(VisitorPtr visitor) {
    allow(visitor, kTimeToListen);
    asio::post(handlers, [this, visitor = std::move(visitor)]() mutable {
      visitor->text = answerTo(visitor->text, handler);
      asio::post(io, [visitor = std::move(visitor)] {
        asio::async_write(visitor->socket, asio::buffer(visitor->text), [visitor](const error_code&, std::size_t) {});
      });
    });
  }

  asio::io_context io;
  tcp::acceptor acceptor{io};
  PageHandler handler;
  asio::thread_pool handlers{kHandlerThreads};
};

}  // namespace

model::Result<int> serveOnLoopback(int port, const std::function<PageHandler(int port)>& handlerFor) {
  const auto server = std::make_shared<PageServer>();
  try {
    server->acceptor = tcp::acceptor(server->io, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
  } catch (const boost::system::system_error& error) {
    return model::Error{fmt::format("cannot listen on 127.0.0.1:{}: {}", port, error.code().message())};
  }
  const int bound = server->acceptor.local_endpoint().port();
  server->handler = handlerFor(bound);
  server->accept();
  std::thread([server] { server->io.run(); }).detach();
  return bound;
}

}  // namespace draino::http
