#include "probe_server.hpp"

#include <fmt/format.h>
#include <httplib.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <semaphore>
#include <system_error>
#include <thread>

#include "draino/model/text.hpp"

namespace draino::service {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::size_t kMostRequestBytes = std::size_t{16} * 1024;
constexpr auto kTimeToAsk = std::chrono::seconds(2);
constexpr auto kTimeToListen = std::chrono::seconds(20);
constexpr std::size_t kServerThreads = 4;
constexpr std::ptrdiff_t kMostConnections = 64;

/// cpp-httplib's own stream reads a header of any length, for as long as bytes keep coming.
class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(socket_t socket) : socket_(socket) {}

  bool is_readable() const override { return await(POLLIN, opened_ + kTimeToAsk); }
  bool is_writable() const override { return await(POLLOUT, opened_ + kTimeToListen); }
  ssize_t read(char* into, std::size_t size) override {
    if (left_ == 0 || !is_readable()) return -1;
    const ssize_t got = recv(socket_, into, std::min(size, left_), MSG_DONTWAIT);
    if (got > 0) left_ -= static_cast<std::size_t>(got);
    return got;
  }
  ssize_t write(const char* from, std::size_t size) override {
    return is_writable() ? send(socket_, from, size, MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

 private:
  bool await(short event, SteadyClock::time_point deadline) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now()).count();
    pollfd watched{socket_, event, 0};
    return left > 0 && poll(&watched, 1, static_cast<int>(left)) > 0;
  }

  socket_t socket_;
  SteadyClock::time_point opened_ = SteadyClock::now();
  std::size_t left_ = kMostRequestBytes;
};

/// Stops accepting while it is full, so that callers cannot use up the process's file descriptors.
class BoundedPool final : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> task) override {
    places_.acquire();
    pool_.enqueue([this, task = std::move(task)] {
      task();
      places_.release();
    });
  }
  void shutdown() override { pool_.shutdown(); }

 private:
  std::counting_semaphore<kMostConnections> places_{kMostConnections};
  httplib::ThreadPool pool_{kServerThreads};
};

Page route(const ProbeServer::Routes& routes, const httplib::Request& request) {
  const auto found = routes.find(request.path);
  if (found == routes.end()) return {404, "not found: try /healthz, /readyz or /metrics\n"};
  if (request.method != "GET" && request.method != "HEAD") return {405, "only GET is served\n"};
  return found->second();
}

}  // namespace

class ProbeServer::Impl final : public httplib::Server {
 public:
  explicit Impl(Routes routes) {
    new_task_queue = [] { return new BoundedPool; };
    set_socket_options([](socket_t socket) {
      // The default, SO_REUSEPORT, would let two services share a port unnoticed.
      const int on = 1;
      const int off = 0;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    });
    // Before routing, no body has been read.
    set_pre_routing_handler([routes = std::move(routes)](const httplib::Request& request, httplib::Response& response) {
      const Page page = route(routes, request);
      response.status = page.status;
      response.set_content(page.body, page.contentType);
      return HandlerResponse::Handled;
    });
  }

  ~Impl() override {
    if (!thread_.joinable()) return;
    // stop() does nothing until the thread has begun to accept.
    while (!is_running() && !ended_) std::this_thread::yield();
    stop();
    thread_.join();
  }

  int bind(const std::string& host, int port) {
    if (port == 0) return bind_to_any_port(host);
    return bind_to_port(host, port) ? port : -1;
  }

  void serve() {
    // The library's backlog of 5 would drop a probe that comes with a few scrapes.
    ::listen(svr_sock_, SOMAXCONN);
    thread_ = std::thread([this] {
      listen_after_bind();
      ended_ = true;
    });
  }

 private:
  bool process_and_close_socket(socket_t socket) override {
    BoundedStream stream(socket);
    bool closed = false;
    const bool served =
        svr_sock_ != INVALID_SOCKET && process_request(stream, true, closed, [](httplib::Request& request) {
          // Each range would be a copy of the page, and Brotli at the library's setting takes seconds.
          request.ranges.clear();
          request.headers.erase("Accept-Encoding");
        });
    ::shutdown(socket, SHUT_RDWR);
    close(socket);
    return served;
  }

  std::thread thread_;
  std::atomic<bool> ended_ = false;
};

ProbeServer::ProbeServer(Routes routes) : impl_(std::make_unique<Impl>(std::move(routes))) {}

ProbeServer::~ProbeServer() = default;

model::Result<int> ProbeServer::listen(const std::string& host, int port) {
  errno = 0;
  int bound = impl_->bind(host.empty() ? "::" : host, port);
  if (bound < 0 && host.empty() && errno != EADDRINUSE) bound = impl_->bind("0.0.0.0", port);
  if (bound < 0) {
    const std::string cause = errno == 0 ? "no such address" : std::generic_category().message(errno);
    return model::Error{fmt::format("--listen: cannot listen on {}:{}: {}", model::printable(host), port, cause)};
  }
  impl_->serve();
  return bound;
}

}  // namespace draino::service
