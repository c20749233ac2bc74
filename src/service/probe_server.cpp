#include "probe_server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <list>
#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>

#include "draino/model/text.hpp"

namespace draino::service {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t kMostRequestBytes = std::size_t{16} << 10;
constexpr auto kTimeToAsk = std::chrono::seconds(2);
constexpr auto kTimeToListen = std::chrono::seconds(20);
constexpr std::size_t kMostCallers = 256;
constexpr std::size_t kMostReplyBytes = std::size_t{16} << 20;
// Or the kernel would keep megabytes for each slow reader.
constexpr int kSendBufferBytes = 64 << 10;

}  // namespace

/// One thread serves every connection, and never waits for any of them.
class ProbeServer::Impl {
 public:
  explicit Impl(const Routes& routes) {
    for (const auto& [path, make] : routes) routes_[path].make = make;
  }
  ~Impl() { io_.stop(); }

  model::Result<int> listen(const std::string& host, int port) {
    error_code error = bind(host.empty() ? "::" : host, port);
    if (error && host.empty() && error != asio::error::address_in_use) error = bind("0.0.0.0", port);
    if (error) {
      return model::Error{
          fmt::format("--listen: cannot listen on {}:{}: {}", model::printable(host), port, error.message())};
    }
    const int bound = acceptor_.local_endpoint().port();
    accept();
    thread_ = std::jthread([this] { io_.run(); });
    return bound;
  }

 private:
  enum class Stage : std::uint8_t { Asking, Waiting, Listening, Ended };

  /// Each path has a thread of its own, so that a slow page holds up no other path.
  struct Route {
    std::function<Page()> make;
    bool busy = false;
    asio::thread_pool thread{1};
  };

  struct Caller {
    explicit Caller(tcp::socket accepted) : socket(std::move(accepted)), deadline(socket.get_executor()) {}

    tcp::socket socket;
    asio::steady_timer deadline;
    std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
    Stage stage = Stage::Asking;
    std::string request;
    bool headOnly = false;
    /// While it waits: for which path, and whether the page under way was begun after it asked.
    const Route* route = nullptr;
    bool pageOrdered = false;
    /// Holds the bytes that `reply` points to.
    std::shared_ptr<const Page> page;
    beast::http::response<beast::http::span_body<const char>> reply;
  };
  using CallerPtr = std::shared_ptr<Caller>;

  error_code bind(const std::string& host, int port) {
    error_code error;
    error_code ignored;
    for (const auto& found : tcp::resolver(io_).resolve(host, std::to_string(port), tcp::resolver::passive, error)) {
      acceptor_.close(ignored);
      acceptor_.open(found.endpoint().protocol(), error);
      acceptor_.set_option(tcp::acceptor::reuse_address(true), ignored);
      acceptor_.set_option(asio::ip::v6_only(false), ignored);
      if (!error) acceptor_.bind(found.endpoint(), error);
      if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
      if (!error) break;
    }
    return error;
  }

  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      // Such as for want of descriptors, which trying again at once would not mend.
      if (error) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (!error) admit(std::make_shared<Caller>(std::move(socket)));
      accept();
    });
  }

  void admit(const CallerPtr& caller) {
    callers_.remove_if([](const CallerPtr& each) { return each->stage == Stage::Ended; });
    if (callers_.size() == kMostCallers) makeRoom();
    callers_.push_back(caller);
    error_code ignored;
    caller->socket.set_option(tcp::socket::send_buffer_size(kSendBufferBytes), ignored);
    allow(caller, kTimeToAsk);
    // The head is parsed only once it is whole. Parsed fields take many times their bytes, so none are kept.
    asio::async_read_until(caller->socket, asio::dynamic_buffer(caller->request, kMostRequestBytes), "\r\n\r\n",
                           [this, caller](error_code error, std::size_t /*length*/) {
                             error || caller->stage == Stage::Ended ? hangUp(*caller) : dispatch(caller);
                           });
  }

  /// Hangs up on the oldest caller of the most crowded stage, so that idle callers push out only each other.
  void makeRoom() {
    std::map<Stage, std::size_t> counts;
    for (const CallerPtr& caller : callers_) ++counts[caller->stage];
    const Stage crowded = std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
    const auto oldest = std::ranges::find(callers_, crowded, &Caller::stage);
    hangUp(**oldest);
    callers_.erase(oldest);
  }

  static void allow(const CallerPtr& caller, std::chrono::seconds sinceOpened) {
    caller->deadline.expires_at(caller->opened + sinceOpened);
    caller->deadline.async_wait([caller](error_code cancelled) {
      if (!cancelled) hangUp(*caller);
    });
  }

  static void hangUp(Caller& caller) {
    error_code ignored;
    caller.stage = Stage::Ended;
    caller.socket.close(ignored);
    caller.deadline.cancel();
  }

  void dispatch(const CallerPtr& caller) {
    using beast::http::verb;
    allow(caller, kTimeToListen);
    beast::http::request_parser<beast::http::empty_body> parser;
    parser.header_limit(kMostRequestBytes);
    error_code error;
    parser.put(asio::buffer(caller->request), error);
    const auto refuse = [&](int status, const char* why) { answer(caller, std::make_shared<Page>(Page{status, why})); };
    if (error) return refuse(400, "the request is not HTTP\n");
    const auto& request = parser.get();
    caller->headOnly = request.method() == verb::head;
    const auto route = routes_.find(std::string(request.target().substr(0, request.target().find('?'))));
    if (route == routes_.end()) return refuse(404, "not found: try /healthz, /readyz or /metrics\n");
    if (request.method() != verb::get && !caller->headOnly) return refuse(405, "only GET is served\n");
    caller->stage = Stage::Waiting;
    caller->route = &route->second;
    orderPage(route->second);
  }

  /// All who wait for a path share its next page.
  void orderPage(Route& route) {
    if (route.busy) return;
    for (const CallerPtr& caller : callers_) {
      if (caller->stage == Stage::Waiting && caller->route == &route) route.busy = caller->pageOrdered = true;
    }
    if (!route.busy) return;
    asio::post(route.thread, [this, &route] {
      asio::post(io_, [this, &route, page = std::make_shared<const Page>(makeOrFail(route))] {
        for (const CallerPtr& caller : callers_) {
          if (caller->stage == Stage::Waiting && caller->route == &route && caller->pageOrdered) answer(caller, page);
        }
        route.busy = false;
        orderPage(route);
      });
    });
  }

  static Page makeOrFail(const Route& route) {
    try {
      return route.make();
    } catch (const std::exception&) {
      return {500, "the page could not be made\n"};
    }
  }

  void answer(const CallerPtr& caller, const std::shared_ptr<const Page>& page) {
    caller->stage = Stage::Listening;
    caller->page = page;
    caller->reply.result(static_cast<unsigned>(page->status));
    caller->reply.set(beast::http::field::content_type, page->contentType);
    caller->reply.content_length(page->body.size());
    caller->reply.keep_alive(false);
    if (!caller->headOnly) caller->reply.body() = {page->body.data(), page->body.size()};
    beast::http::async_write(caller->socket, caller->reply, [caller](error_code /*error*/, std::size_t /*length*/) {
      hangUp(*caller);
      caller->page.reset();
    });
    cutOffSlowReaders(caller);
  }

  /// Counts from the newest, so that the oldest go.
  void cutOffSlowReaders(const CallerPtr& spared) {
    std::size_t held = spared->reply.body().size();
    std::for_each(callers_.rbegin(), callers_.rend(), [&](const CallerPtr& caller) {
      if (caller->stage != Stage::Listening || caller == spared) return;
      held += caller->reply.body().size();
      if (held > kMostReplyBytes) hangUp(*caller);
    });
  }

  // In this order, so that each thread is stopped before what it uses goes.
  asio::io_context io_;
  tcp::acceptor acceptor_{io_};
  /// Oldest first.
  std::list<CallerPtr> callers_;
  std::map<std::string, Route> routes_;
  std::jthread thread_;
};

ProbeServer::ProbeServer(const Routes& routes) : impl_(std::make_unique<Impl>(routes)) {}

ProbeServer::~ProbeServer() = default;

model::Result<int> ProbeServer::listen(const std::string& host, int port) {
  return impl_->listen(host, port);
}

}  // namespace draino::service
