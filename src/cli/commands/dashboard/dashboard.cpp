#include "command.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ostream>

#include "commands/dashboard/documents.hpp"
#include "commands/dashboard/server.hpp"
#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kDashboardUsage = R"(Usage: drainoctl dashboard [FLAG...]

Serves a live, read-only web page on 127.0.0.1 until Ctrl-C: what is stuck and what mends it, and how each roll goes.
It reads with your own credentials, so an admin sees the cluster and a tenant sees its part.
Open the address that it prints, and keep that to yourself: it holds a token.

Examples:
  drainoctl dashboard
  drainoctl dashboard -n payments --port 8080
  drainoctl dashboard --snapshot cluster.json
)";

/// Keeps current the documents that pages ask for, and spends at most a third of its time on each.
class Publisher {
 public:
  Publisher(const Invocation& call, Source& source, dashboard::Feed& feed, StatusReading first)
      : call_(call), source_(source), feed_(feed), reading_(std::move(first)) {}

  [[noreturn]] void run() {
    while (true) {
      source_.idle(std::chrono::milliseconds(50));
      const std::vector<std::string> due = feed_.due();
      if (due.empty()) continue;
      if (!isSnapshot() && Clock::now() >= readAgainAt_) read();
      for (const std::string& name : due) publish(name);
    }
  }

 private:
  using Clock = dashboard::Feed::Clock;
  static constexpr auto kRefresh = std::chrono::milliseconds(500);
  static constexpr auto kLateAfter = std::chrono::seconds(12);
  static constexpr int kRestPerCostlyWork = 3;

  bool isSnapshot() const { return !source_.snapshotName().empty(); }
  static bool hasLease(const StatusReading& reading) {
    return reading.service() != nullptr && reading.service()->lease;
  }
  static Clock::time_point restAfter(Clock::time_point started, Clock::duration least) {
    return Clock::now() + std::max(least, 2 * (Clock::now() - started));
  }

  /// If it cannot, the last reading stays, and the page says that it is stale.
  void read() {
    const Clock::time_point started = Clock::now();
    const auto stale = [&] { return model::Error{source_.staleness()}; };
    auto next = source_.staleness().empty() ? StatusReading::take(call_, source_) : stale();
    if (!source_.staleness().empty()) next = stale();
    // A server that hangs ends no watch.
    if (next && hasLease(reading_) && !hasLease(*next) && next->service() != nullptr && !next->service()->notes.empty())
      next = model::Error{next->service()->notes.front()};
    readAgainAt_ = restAfter(started, kRefresh);
    if (!next) return feed_.doubt(next.error().message);
    reading_ = std::move(*next);
    const Clock::duration cycle = readAgainAt_ - started;
    service_.look(call_, source_, reading_);
    feed_.confirm(Clock::now() + 2 * cycle + kLateAfter);
  }

  void publish(const std::string& name) {
    const Clock::time_point started = Clock::now();
    auto content = documents_.make(name, {call_, source_, reading_, service_});
    if (!content) return;
    const Clock::duration life = dashboard::lifeOf(name, reading_.cluster() == nullptr);
    const bool isCostly = *content && life > Clock::duration::zero();
    const Clock::duration least = isCostly ? std::max(life, kRestPerCostlyWork * (Clock::now() - started)) : kRefresh;
    feed_.publish(name, std::move(*content),
                  isSnapshot() ? Clock::time_point::max() : std::max(restAfter(started, least), readAgainAt_));
  }

  const Invocation& call_;
  Source& source_;
  dashboard::Feed& feed_;
  StatusReading reading_;
  dashboard::ServiceWatch service_;
  dashboard::Documents documents_;
  Clock::time_point readAgainAt_;
};

Exit runDashboard(const Invocation& call) {
  if (!call.line.arguments.empty())
    return call.trouble("dashboard takes no argument such as " + model::quote(call.line.arguments.front()));
  const std::string given = call.line.last("port", "10003");
  std::uint16_t port = 0;
  const auto [end, fault] = std::from_chars(given.data(), given.data() + given.size(), port);
  if (fault != std::errc() || end != given.data() + given.size()) {
    return call.trouble("--port: " + model::quote(given) + " is not a number from 0 to 65535");
  }
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  (*source)->follow();
  auto reading = StatusReading::take(call, **source);
  if (!reading) return call.trouble(reading.error().message);
  const auto feed = std::make_shared<dashboard::Feed>();
  const auto url = dashboard::serve(port, feed);
  if (!url) return call.trouble(url.error().message);
  call.console.out << (call.json ? fmt::format(R"({{"url": "{}"}})", *url)
                                 : "The dashboard is at " + *url + " until Ctrl-C.")
                   << std::endl;
  Publisher(call, **source, *feed, std::move(*reading)).run();
}

}  // namespace

Command dashboardCommand() {
  return {
      "dashboard",
      "Serve a live web page of the nodes, and of what is stuck",
      kDashboardUsage,
      {{"port", options::Flag::Shape::Value, "Port on 127.0.0.1; 0 is any free one [10003]", "PORT"}, snapshotFlag()},
      runDashboard};
}

}  // namespace draino::cli
