#include "probe_server.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <list>
#include <thread>
#include <vector>

#include "probe_http.hpp"
#include "probe_route.hpp"

namespace draino::service {
namespace {

using ProbeClock = std::chrono::steady_clock;

constexpr std::size_t kMostRequestBytes = std::size_t{16} << 10;
constexpr auto kTimeToAsk = std::chrono::seconds(2);
constexpr auto kTimeToListen = std::chrono::seconds(20);
constexpr std::size_t kMostCallers = 256;
// Far fewer than kMostCallers, so that a caller is heard before those that came with it can push it out.
constexpr int kAcceptsAtOnce = 16;
constexpr std::size_t kMostReplyBytes = std::size_t{16} << 20;
// Or the kernel would keep megabytes for each slow reader.
constexpr int kSendBufferBytes = 64 << 10;

}  // namespace

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }

 private:
  int number_;
};

struct Caller {
  enum class Stage : std::uint8_t { Asking, Waiting, Listening, Ended };

  explicit Caller(int accepted) : socket(accepted) {}

  ProbeClock::time_point deadline() const { return opened + (stage == Stage::Asking ? kTimeToAsk : kTimeToListen); }

  void end() {
    stage = Stage::Ended;
    std::string().swap(reply);
  }

  /// True once the head is whole. Then only its first line is kept.
  bool hear() {
    std::array<char, kMostRequestBytes> bytes;
    const ssize_t got = recv(socket.number(), bytes.data(), bytes.size() - request.size(), 0);
    if (got < 0 && errno == EAGAIN) return false;
    if (got > 0) request.append(bytes.data(), static_cast<std::size_t>(got));
    if (request.find("\r\n\r\n") != std::string::npos) {
      request.resize(request.find("\r\n"));
      return true;
    }
    if (got <= 0 || request.size() == kMostRequestBytes) end();
    return false;
  }

  void tell() {
    const ssize_t sent = send(socket.number(), reply.data() + told, reply.size() - told, MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN) return;
    if (sent > 0) told += static_cast<std::size_t>(sent);
    if (sent <= 0 || told == reply.size()) end();
  }

  Descriptor socket;
  ProbeClock::time_point opened = ProbeClock::now();
  Stage stage = Stage::Asking;
  std::string request;
  /// While it waits: for which path, and whether the page under way was begun after it asked.
  const ProbeRoute* route = nullptr;
  bool pageOrdered = false;
  std::string reply;
  std::size_t told = 0;
};

/// One thread serves every connection, and never waits for any of them.
class ProbeServer::Impl {
  using Stage = Caller::Stage;

 public:
  explicit Impl(Routes routes) : makers_(std::move(routes)) {}

  model::Result<int> listen(const std::string& host, int port) {
    if (wake_.number() < 0) return model::Error{"--listen: cannot make an event file descriptor"};
    auto bound = http_.listen(host, port);
    if (!bound) return bound;
    for (auto& [path, make] : makers_) routes_.try_emplace(path, std::move(make), [this] { wake(); });
    thread_ = std::jthread([this](const std::stop_token& stop) {
      const std::stop_callback onStop(stop, [this] { wake(); });
      while (!stop.stop_requested()) serveOnce();
    });
    return bound;
  }

 private:
  void wake() const { eventfd_write(wake_.number(), 1); }

  void serveOnce() {
    const std::vector<pollfd> events = awaitEvents();
    eventfd_t wakes = 0;
    eventfd_read(wake_.number(), &wakes);
    auto event = events.begin();
    for (Caller& caller : callers_) {
      if ((event++)->revents != 0) attend(caller);
      if (ProbeClock::now() >= caller.deadline()) caller.end();
    }
    for (auto& [path, route] : routes_) serveRoute(route);
    callers_.remove_if([](const Caller& caller) { return caller.stage == Stage::Ended; });
    acceptSome();
  }

  /// Starts with one entry for each caller.
  std::vector<pollfd> awaitEvents() const {
    std::vector<pollfd> events;
    auto until = ProbeClock::now() + std::chrono::hours(1);
    for (const Caller& caller : callers_) {
      const int wanted = caller.stage == Stage::Asking ? POLLIN : caller.stage == Stage::Listening ? POLLOUT : 0;
      events.push_back({caller.socket.number(), static_cast<short>(wanted), 0});
      until = std::min(until, caller.deadline());
    }
    events.push_back({wake_.number(), POLLIN, 0});
    events.push_back({http_.listener(), POLLIN, 0});
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(until - ProbeClock::now()).count();
    poll(events.data(), events.size(), std::max(static_cast<int>(wait), 0));
    return events;
  }

  void attend(Caller& caller) {
    if (caller.stage == Stage::Listening) return caller.tell();
    if (caller.stage != Stage::Asking) return caller.end();
    if (!caller.hear()) return;
    const auto question = http_.parse(caller.request);
    const auto route = question ? routes_.find(question->path) : routes_.end();
    if (route == routes_.end()) return answer(caller, {404, "not found: try /healthz, /readyz or /metrics\n"});
    if (question->method != "GET" && question->method != "HEAD") return answer(caller, {405, "only GET is served\n"});
    caller.stage = Stage::Waiting;
    caller.route = &route->second;
  }

  /// All who wait for a path share its next page.
  void serveRoute(ProbeRoute& route) {
    const auto waits = [&](const Caller& caller) { return caller.stage == Stage::Waiting && caller.route == &route; };
    if (const auto page = route.collect()) {
      for (Caller& caller : callers_) {
        if (waits(caller) && caller.pageOrdered) answer(caller, *page);
      }
    }
    if (std::ranges::none_of(callers_, waits) || !route.order()) return;
    for (Caller& caller : callers_) {
      if (waits(caller)) caller.pageOrdered = true;
    }
  }

  void answer(Caller& caller, const Page& page) {
    caller.reply = http_.reply(caller.request, page);
    caller.stage = Stage::Listening;
    caller.tell();
    if (caller.stage == Stage::Listening) cutOffSlowReaders(caller);
  }

  void cutOffSlowReaders(const Caller& spared) {
    std::size_t held = 0;
    for (const Caller& caller : callers_) held += caller.reply.size();
    for (Caller& caller : callers_) {
      if (held <= kMostReplyBytes) return;
      if (caller.stage != Stage::Listening || &caller == &spared) continue;
      held -= caller.reply.size();
      caller.end();
    }
  }

  void acceptSome() {
    for (int count = 0; count < kAcceptsAtOnce; ++count) {
      const int socket = accept4(http_.listener(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0) {
        if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        return;
      }
      setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &kSendBufferBytes, sizeof kSendBufferBytes);
      if (callers_.size() == kMostCallers) makeRoom();
      callers_.emplace_back(socket);
    }
  }

  /// Hangs up on the oldest caller of the most crowded stage, so that idle callers push out only each other.
  void makeRoom() {
    std::map<Stage, std::size_t> counts;
    for (const Caller& caller : callers_) ++counts[caller.stage];
    const Stage crowded = std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
    callers_.erase(std::ranges::find(callers_, crowded, &Caller::stage));
  }

  Routes makers_;
  Descriptor wake_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  ProbeHttp http_;
  std::map<std::string, ProbeRoute> routes_;
  /// Oldest first.
  std::list<Caller> callers_;
  /// Last, so that it is stopped before what it uses goes.
  std::jthread thread_;
};

ProbeServer::ProbeServer(Routes routes) : impl_(std::make_unique<Impl>(std::move(routes))) {}

ProbeServer::~ProbeServer() = default;

model::Result<int> ProbeServer::listen(const std::string& host, int port) {
  return impl_->listen(host, port);
}

}  // namespace draino::service
